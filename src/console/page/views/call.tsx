import type { Message, ToolCall } from '../../../contracts/model.ts';
import type { CallDetail } from '../../../contracts/trace.ts';
import { Await, Facts, Section } from '../parts/basics.tsx';
import { describeCost } from '../parts/chain.tsx';
import { link } from '../route.ts';
import { useLoaded } from '../server.ts';
import type { Tab } from './tab.ts';

/** One call: exactly what was sent, and what came back. */
export function Call({ name, item = '', everyMs }: Tab) {
  const call = useLoaded<CallDetail>(['runs', name, 'calls', item], {}, everyMs && everyMs * 3);
  const [agent, number] = item.split(':');
  return (
    <Await loaded={call}>
      {(detail) => (
        <div class="stack">
          <Section
            title={`Call ${number} of the ${detail.role}`}
            aside={<a href={link(['runs', name, 'about'], { id: agent })}>All calls of {agent}</a>}
          >
            <Facts
              facts={[
                ['Model', detail.model],
                ['Sent', new Date(detail.at).toLocaleString()],
                ['Outcome', [detail.outcome.replace('_', ' '), detail.detail].filter(Boolean).join(': ')],
                ['Cost', describeCost(detail)],
                ['Request', `Rebuilt from the journal, and checked against its hash \`${detail.requestHash}\``],
              ]}
            />
          </Section>
          <div class="columns even">
            <Section title="Request">
              <Text label="System" text={detail.request.system} isOpen={false} />
              <Text label="Tools" text={JSON.stringify(detail.request.tools, null, 2)} isOpen={false} />
              {detail.request.messages.map((message) => (
                <Turn message={message} />
              ))}
            </Section>
            <Section title="Reply">
              {detail.reply ? (
                <Turn message={detail.reply} />
              ) : (
                <p class="quiet">{detail.outcome === 'in_flight' ? 'None yet.' : 'None was recorded.'}</p>
              )}
            </Section>
          </div>
        </div>
      )}
    </Await>
  );
}

function Turn({ message }: { message: Message }) {
  if (message.role === 'user') return <Text label="User" text={message.text} />;
  if (message.role === 'tool')
    return (
      <>
        {message.outputs.map((text) => (
          <Text label="Tool output" text={text} />
        ))}
      </>
    );
  return (
    <>
      {message.text && <Text label="Model" text={message.text} />}
      {message.calls.map((call) => (
        <Text label={`Model calls ${call.name}`} text={argumentsOf(call)} />
      ))}
    </>
  );
}

function Text({ label, text, isOpen = true }: { label: string; text: string; isOpen?: boolean }) {
  return (
    <details class="turn" open={isOpen}>
      <summary>{label}</summary>
      <pre>{text}</pre>
    </details>
  );
}

function argumentsOf(call: ToolCall): string {
  try {
    return JSON.stringify(JSON.parse(call.arguments), null, 2);
  } catch {
    return call.arguments;
  }
}
