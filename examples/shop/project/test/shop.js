// Starts the shop on a free port, with a database in memory. Each test file gets its own.
import { randomUUID } from 'node:crypto';
import { after } from 'node:test';
import pg from 'pg';
import { newDb } from 'pg-mem';

process.env.PORT = '0';
process.env.SESSION_SECRET = randomUUID();
pg.Pool = newDb().adapters.createPg().Pool;

export const { query } = await import('../src/db.js');
await query(`
  CREATE TABLE users (id serial PRIMARY KEY, email text, hash text, role text);
  CREATE TABLE products (id serial PRIMARY KEY, name text, price integer, stock integer);
  CREATE TABLE reviews (product_id integer, text text);
  CREATE TABLE orders (id serial PRIMARY KEY, user_id integer, total integer);
  INSERT INTO products (name, price, stock) VALUES ('Teapot', 30, 10), ('Cup', 5, 100);
`);

const { server } = await import('../src/server.js');
after(() => server.close().closeAllConnections());

/** Gives a function that sends a request, with a body as JSON, and keeps its cookie. */
export function visitor() {
  let cookie = '';
  return async (method, path, body) => {
    const headers = { cookie, 'content-type': 'application/json' };
    const address = new URL(path, `http://127.0.0.1:${server.address().port}`);
    const response = await fetch(address, { method, headers, body: JSON.stringify(body) });
    cookie = response.headers.get('set-cookie')?.split(';')[0] ?? cookie;
    return response;
  };
}

/** A visitor who has registered and logged in. */
export async function member(role = 'customer') {
  const [send, account] = [visitor(), { email: `${randomUUID()}@example.com`, password: randomUUID() }];
  await send('POST', '/account/register', account);
  await query('UPDATE users SET role = $1 WHERE email = $2', [role, account.email]);
  await send('POST', '/account/login', account);
  return send;
}
