import assert from 'node:assert/strict';
import { test } from 'node:test';
import { member, visitor } from './shop.js';

test('anyone can list and search the products', async () => {
  const names = async (path) => (await (await visitor()('GET', path)).json()).map(({ name }) => name);
  assert.deepEqual(await names('/products?sort=price'), ['Cup', 'Teapot']);
  assert.deepEqual(await names('/products/search?text=pot'), ['Teapot']);
});

test("a product's page shows its reviews", async () => {
  const send = await member();
  await send('POST', '/products/1/reviews', { text: 'Pours well' });
  assert.match(await (await send('GET', '/products/1')).text(), /Teapot.*Pours well/s);
});

test('a customer can order, and read the order', async () => {
  const send = await member();
  const { id } = await (await send('POST', '/orders', { items: [{ id: 2, price: 5, quantity: 3 }] })).json();
  assert.equal((await (await send('GET', `/orders/${id}`)).json()).total, 15);
});

test('orders need a login', async () => {
  assert.equal((await visitor()('GET', '/orders/1')).status, 401);
});

test('an administrator can list the customers, and a customer cannot ask for a report', async () => {
  const [admin, customer] = [await member('admin'), await member()];
  assert.ok((await (await admin('GET', '/admin/customers')).json()).length >= 2);
  assert.equal((await customer('POST', '/admin/report', { month: '2026-01' })).status, 403);
});
