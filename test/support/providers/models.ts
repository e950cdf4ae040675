// What a model's name implies.

/** From OpenAI's model pages and its guides to prompt caching and flex processing. Other names get few rules. */
export function gptRules(name) {
  const version = Number(/gpt-(\d+(?:\.\d)?)/.exec(name)?.[1] ?? 0);
  const reasons = version >= 5 || /(^|\/)o\d/.test(name);
  return {
    reasons,
    neverReasons: version > 0 && !reasons,
    // 5.1 to 5.4 reason only when asked to (assumed).
    reasonsByDefault: reasons && !(version >= 5.1 && version <= 5.4),
    breakpoints: version >= 5.6,
    contextTokens: version === 4.1 || version >= 5.4 ? 1_000_000 : reasons ? 400_000 : 128_000,
    maxOutputTokens: version === 4.1 ? 32_768 : version === 4 ? 16_384 : 128_000,
  };
}

/** From Anthropic's migration guides and its pages on prompt caching and preserved thinking. */
export function claudeRules(name) {
  const [, family = 'sonnet', major = 5, minor = 0] = /claude-([a-z]+)-(\d)(?:[-.](\d)(?!\d))?/.exec(name) ?? [];
  const version = Number(`${major}.${minor}`);
  const fable = family === 'fable' || family === 'mythos';
  const preservesThinking = version >= (fable ? 5.1 : 5.5);
  return {
    version,
    thinksByDefault: version >= 5,
    thinkingTypes: [
      version >= 4.6 && 'adaptive',
      version < 4.7 && 'enabled',
      !fable && (version < 5.5 || family === 'haiku') && 'disabled',
      family === 'sonnet' && version === 5.5 && 'between_tools',
    ].filter(Boolean),
    preservesThinking,
    forcedTools: !preservesThinking || family === 'haiku',
    sampling: version < 4.7,
    prefill: version < 4.6,
    minimumCacheTokens: minimumCacheTokens(family, version),
    contextTokens: version >= 4.6 ? 1_000_000 : 200_000,
    maxOutputTokens: version >= 4.6 ? 128_000 : 64_000,
  };
}

function minimumCacheTokens(family, version) {
  if (family === 'sonnet') return version >= 5.5 ? 512 : 1024;
  if (version >= 5) return 512;
  return { 4.8: 1024, 4.7: 2048 }[version] ?? 4096;
}
