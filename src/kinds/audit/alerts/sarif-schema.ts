// The parts of SARIF 2.1.0 that Muster reads. Scanners leave most of it out, and some write null instead.
import { z } from 'zod';

const maybe = <T extends z.ZodType>(schema: T) => schema.optional().catch(undefined);
const Text = maybe(z.string());
/** -1 stands for none. */
const Index = maybe(z.int().min(0));
const Line = maybe(z.int().min(1));
const Strings = maybe(z.record(z.string(), z.string()));

const Message = maybe(z.object({ text: Text, markdown: Text, id: Text, arguments: maybe(z.array(z.string())) }));
const Properties = maybe(z.record(z.string(), z.unknown()));
const ArtifactLocation = z.object({ uri: Text, uriBaseId: Text, index: Index });
const Region = maybe(
  z.object({
    startLine: Line,
    endLine: Line,
    startColumn: Line,
    endColumn: Line,
    snippet: maybe(z.object({ text: Text })),
  }),
);
const Location = z.object({
  physicalLocation: maybe(
    z.object({
      artifactLocation: maybe(ArtifactLocation),
      region: Region,
      contextRegion: Region,
    }),
  ),
});
const Rule = z.object({
  id: Text,
  name: Text,
  helpUri: Text,
  shortDescription: Message,
  fullDescription: Message,
  messageStrings: maybe(z.record(z.string(), Message)),
  defaultConfiguration: maybe(z.object({ level: Text })),
  properties: Properties,
});
const Component = z.object({ name: Text, rules: maybe(z.array(Rule)) });
const Step = z.object({ location: maybe(Location) });

const Result = z.object({
  ruleId: Text,
  ruleIndex: Index,
  rule: maybe(z.object({ id: Text, index: Index, toolComponent: maybe(z.object({ name: Text, index: Index })) })),
  kind: Text,
  level: Text,
  baselineState: Text,
  message: Message,
  locations: maybe(z.array(Location)),
  codeFlows: maybe(z.array(z.object({ threadFlows: z.array(z.object({ locations: z.array(Step) })) }))),
  fingerprints: Strings,
  partialFingerprints: Strings,
  suppressions: maybe(z.array(z.object({ kind: Text, status: Text }))),
  properties: Properties,
});

const Run = z.object({
  tool: z.object({ driver: Component, extensions: maybe(z.array(Component)) }),
  results: z.array(Result, 'it has no list of results, so the scanner did not get to scan'),
  artifacts: maybe(z.array(z.object({ location: maybe(ArtifactLocation), hashes: Strings }))),
  originalUriBaseIds: maybe(z.record(z.string(), ArtifactLocation)),
  automationDetails: maybe(z.object({ id: Text })),
  invocations: maybe(z.array(z.object({ executionSuccessful: maybe(z.boolean()) }))),
  versionControlProvenance: maybe(z.array(z.object({ revisionId: Text }))),
});

export const SarifLog = z.object({ runs: z.array(Run) });

export type SarifRun = z.infer<typeof Run>;
export type SarifResult = z.infer<typeof Result>;
export type SarifRule = z.infer<typeof Rule>;
export type SarifLocation = z.infer<typeof Location>;
export type SarifArtifactLocation = z.infer<typeof ArtifactLocation>;
