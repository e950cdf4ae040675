// Claude's thinking blocks, from Anthropic's pages "Preserved thinking" and "Prefix checks on thinking blocks".

import { invalidIf } from './refusal.ts';
import { digest, seal, unseal } from './seal.ts';

const BOUND =
  'The block is bound to a different conversation. Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".';

/** Newer models omit the text unless asked for it (assumed from 4.7). */
export function thinkingBlock({ model, body, rules, binding }, { id, thinkingTokens: tokens }) {
  const shown = body.thinking?.display ? body.thinking.display === 'summarized' : rules.version < 4.7;
  const thinking = shown ? 'I will read what was given, then answer.' : '';
  return { type: 'thinking', thinking, signature: seal({ id, model, tokens, thinking, ...binding }) };
}

/**
 * Returns the blocks that the model reads, and the `binding` of its next thinking block. A block is bound to all that
 * came before it and to the thinking block before it, so blocks may go from the start or the end, not from the middle.
 */
export function checkThinking(given, { model, thinking }, rules) {
  const drops = thinking?.block_binding?.prefix_mismatch_behavior === 'drop_block';
  const blocks = [];
  const kept = [];
  let prefix = '';
  for (const each of given) {
    if (each.type !== 'thinking') {
      prefix = digest(prefix, each.role, each.text);
      blocks.push(each);
      continue;
    }
    const fault = `${each.at}: Invalid \`signature\` in \`thinking\` block`;
    const facts = unseal(each.part.signature);
    invalidIf(facts?.thinking !== each.text, fault);
    // Another model's block is dropped without an error. That no model reads another's is assumed.
    if (facts.model !== model) continue;
    const bound = facts.prefix === prefix && (kept.length === 0 || facts.previous === kept.at(-1));
    if (rules.preservesThinking && !bound) {
      invalidIf(!drops, `${fault}. ${BOUND}`);
      continue;
    }
    kept.push(facts.id);
    blocks.push({ ...each, text: facts.id, tokens: facts.tokens });
  }

  // The id of a call that followed thinking ends in T.
  const lacksThinking = ({ type, part }) => {
    const made = type === 'tool_use' && /^toolu_([\da-f]{24})\d+T$/.exec(part.id)?.[1];
    return made && !kept.includes(made);
  };
  // With a budget, the calls being answered must come with their thinking (assumed, from users' reports).
  const lastCall = blocks.at(-1).type === 'tool_result' && blocks.findLast(({ type }) => type === 'tool_use');
  invalidIf(
    thinking?.type === 'enabled' && lastCall && lacksThinking(lastCall),
    `${lastCall.at}: When \`thinking\` is enabled, a final \`assistant\` message must start with a thinking block.`,
  );
  return { blocks, binding: { prefix, previous: kept.at(-1) }, droppedThinking: blocks.some(lacksThinking) };
}
