// No provider's tokenizer. Code comes to about 3.4 bytes a token, so a client that counts on 4 is caught out.

const TOKEN = / ?[!-/:-@[-`{-~]?[A-Z]?[a-z]{1,7}| ?[A-Z]{1,3}|\d{1,3}|\s{1,8}| ?[!-/:-@[-`{-~]{1,2}|./gsu;

export const tokenize = (text: string): string[] => text.match(TOKEN) ?? [];

export const countTokens = (text: string) => tokenize(text).length;
