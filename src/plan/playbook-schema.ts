import { z } from 'zod';

/** Playbooks as people write them, as JSON Schema. */
export function playbookSchema(playbook: z.ZodType): object {
  return z.toJSONSchema(playbook, {
    io: 'input',
    target: 'draft-7',
    override({ zodSchema, jsonSchema }) {
      // Editors differ on whether a pattern knows Unicode's classes.
      if (jsonSchema.pattern?.includes('\\p{')) delete jsonSchema.pattern;
      // Wherever a list is first passed through a function, one item may stand for it.
      if (zodSchema._zod.def.type !== 'pipe' || jsonSchema.type !== 'array') return;
      const list = { ...jsonSchema };
      for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
      jsonSchema.anyOf = [list, Object(list.items)];
    },
  });
}
