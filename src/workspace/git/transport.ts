/** Git is otherwise kept from the user's variables, but needs these to reach their remote. */
const TRANSPORT_VARIABLES = /^GIT_(SSH|SSL|ASKPASS|PROXY|CONFIG_(COUNT|KEY|VALUE))/;

export function transportOf(env: NodeJS.ProcessEnv): Record<string, string> {
  const wanted = Object.entries(env).filter(([name]) => TRANSPORT_VARIABLES.test(name));
  return Object.fromEntries(wanted.map(([name, value = '']) => [name, value]));
}
