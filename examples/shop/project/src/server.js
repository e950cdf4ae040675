import express from 'express';
import session from 'express-session';
import { config } from './config.js';
import { requireUser } from './guards.js';
import { account } from './routes/account.js';
import { admin } from './routes/admin.js';
import { orders } from './routes/orders.js';
import { products } from './routes/products.js';

const app = express();
app.set('view engine', 'ejs');
app.use(express.json());
app.use(session({ secret: config.sessionSecret, cookie: { httpOnly: true, sameSite: 'strict' } }));

app.use('/account', account);
app.use('/products', products);
app.use('/orders', requireUser, orders);
app.use('/admin', requireUser, admin);

export const server = app.listen(config.port);
