// What the recipes' tests need of the application's own packages.
export { default as prisma } from '@prisma/orm-postgres/runtime';
export { eq } from 'drizzle-orm';
export { drizzle } from 'drizzle-orm/node-postgres';
export { Kysely, PostgresDialect } from 'kysely';
export { default as pg } from 'pg';
