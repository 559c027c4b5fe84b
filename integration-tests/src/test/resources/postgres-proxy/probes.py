"""What asyncpg and psycopg ask of pg_type, while a source is down."""
import asyncio

import asyncpg
import psycopg
import psycopg2.extras
from psycopg.types import TypeInfo


async def with_asyncpg():
    c = await asyncpg.connect()
    await c.set_type_codec("json", schema="pg_catalog", encoder=str, decoder=len)
    print(tuple(await c.fetchrow("SELECT state, ARRAY[state], '[1]'::json, ARRAY[int4range(1, 2)] FROM live")))
    await c.close()


asyncio.run(with_asyncpg())
with psycopg.connect() as c:
    print(TypeInfo.fetch(c, "int4").array_oid, TypeInfo.fetch(c, "nothing"))
    found = TypeInfo.fetch(c, "e")
    print("e", found and (found.oid, found.regtype))
print(psycopg2.extras.HstoreAdapter.get_oids(psycopg2.connect("")))
