// The later passes of a deep audit, in order.

export const lenses = ['inputs', 'sinks', 'siblings'] as const;
export type Lens = (typeof lenses)[number];

export const LENS_INSTRUCTIONS: Record<Lens | 'variants', string> = {
  inputs:
    'Work forward. List every value that comes from outside: parameters, bodies, headers, cookies, files, stored ' +
    'records, settings. Follow each to every place where it is used, stored, logged or sent back.',
  sinks:
    'Work backward. List every operation and setting that does harm if it is wrong: queries, commands, files, ' +
    'parsers, output, cryptography, sessions, configuration, dependencies. Ask of each what it assumes, and who ensures that.',
  siblings:
    'Compare. Set operations of one kind side by side, and list what each checks, limits, records and cleans up. ' +
    'Report what one lacks that its siblings have, and what they all lack.',
  variants: 'Take each known finding in turn, and look for the same mistake in every other place.',
};
