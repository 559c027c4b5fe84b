"""Prints what asyncpg and psycopg 3 see. The output must be the same through Kerf as on one database."""
import asyncio
import datetime as dt
import io
import logging
import uuid
from decimal import Decimal

import asyncpg
import psycopg


async def attempt(work):
    try:
        print(await work)
    except asyncpg.PostgresError as e:
        print(type(e).__name__, e.sqlstate, e.table_name, e.constraint_name)


def sample(key):
    return (key, "so so", ["sad", None], 3, (1, 'a "b", c', "glad"), [(2, None, "sad")], b"\0\xff\\",
            dt.datetime(2024, 2, 29, 1, 2, 3, 4, dt.timezone.utc), dt.timedelta(-3, 5, 7), uuid.UUID(int=key),
            asyncpg.Range(1, 5), Decimal("-12345.000678"), [[1, 2], [None, 4]])


async def with_asyncpg():
    c = await asyncpg.connect(server_settings={"search_path": "public, pg_temp", "timezone": "Asia/Tokyo"})
    print(c.get_settings().TimeZone, await c.fetchval("SHOW search_path"))
    await c.executemany("INSERT INTO sample VALUES ($1,$2,$3,$4,$5,$6,$7,$8,$9,$10,$11,$12,$13)", map(sample, range(4)))
    await attempt(c.copy_records_to_table("sample", records=map(sample, range(4, 8))))
    await attempt(c.fetch("SELECT * FROM sample ORDER BY id"))
    for sql, *values in [
        ("SELECT * FROM item WHERE id = $1", 3),
        ("SELECT name FROM item WHERE id = ANY($2) AND price > $1 ORDER BY id", 2, [1, 2, 4]),
        ("SELECT id FROM item WHERE (m = $1 OR $1 IS NULL) ORDER BY id LIMIT $2 OFFSET $3", "glad", 1, 1),
        ("SELECT id % $1, count(*) FROM item GROUP BY id % $1 ORDER BY 1", 2),
        ("SELECT id FROM item WHERE doc?$1 ORDER BY id", "a"),
        ("SELECT m, sum(id), avg(id), avg(price), min(name), bool_or(id > 2) FROM item GROUP BY m ORDER BY m",),
        ("SELECT i.name, f.weight, f.m FROM item i JOIN far f USING (id) WHERE i.id < $1 ORDER BY 1", 9),
        ("SELECT n.label, f.weight, f.m FROM near n JOIN far f USING (id) WHERE f.weight < $1", 1.0),
        ("SELECT id, rank() OVER (ORDER BY price) FROM item ORDER BY id",),
        ("UPDATE colour SET name = $1 WHERE id = $2 RETURNING *", "red", 1),
        ("UPDATE item SET name = name WHERE id > $1 AND id < 3 RETURNING m", 1),
        ("INSERT INTO item (id, name) VALUES ($1, $2)", 1, "again"),
        ("INSERT INTO note (id, body) SELECT id, name FROM item WHERE id = $1 RETURNING *", 2),
        ("UPDATE note SET id = $1 WHERE id = $2 RETURNING id", 3, 2),
        ("DELETE FROM note WHERE id IN (SELECT id FROM far WHERE weight > $1) RETURNING body", 1.0),
        ("SELECT nope FROM item",),
        ("SELECT relname FROM pg_class WHERE relname = $1", "item"),
    ]:
        await attempt(c.fetch(sql, *values))
    await attempt(c.executemany("INSERT INTO note (id) VALUES ($1)", [(1,), (2,), (1,)]))
    await attempt(c.fetchval("SELECT count(*) FROM note"))
    async with c.transaction():
        print([row async for row in c.cursor("SELECT id FROM item ORDER BY id DESC", prefetch=2)])
    out = io.BytesIO()
    await c.copy_from_query("SELECT id, b, t, x, ns FROM sample ORDER BY id", output=out, format="binary")
    print(out.getvalue().hex())
    await c.execute("DELETE FROM sample")
    await c.close()
    async with asyncpg.create_pool(min_size=1, max_size=1) as pool:
        print([await pool.fetchval("SELECT name FROM item WHERE id = $1", key) for key in (1, 2)])


def with_psycopg():
    with psycopg.connect(options="-c statement_timeout=1min --DateStyle=ISO,\\ DMY") as c:
        print(c.info.parameter_status("DateStyle"), c.execute("SHOW statement_timeout").fetchall())
        for binary in (False, True):
            for key in range(1, 8):
                print(c.execute("SELECT id, name, price, doc FROM item WHERE id = %s", [key], binary=binary).fetchall())
        print([tuple(column) for column in c.execute("SELECT name, price FROM item").description])
        with c.cursor("named") as cursor:
            cursor.execute("SELECT id FROM item WHERE id > %s ORDER BY id", [1])
            print(cursor.fetchmany(2), cursor.fetchall())
        with c.cursor().copy("COPY note (id, body) FROM STDIN") as copy:
            for key in range(2500):
                copy.write_row((key, "line\n%d" % key))
        print(c.execute("SELECT count(*), max(body) FROM note").fetchall(), c.info.transaction_status.name)
        c.rollback()
        c.autocommit = True
        # It logs a warning if the error happens to arrive before the block ends, also from one database.
        logging.getLogger("psycopg").setLevel(logging.ERROR)
        try:
            with c.pipeline():
                for key in (1, 2, 1, 3):
                    c.execute("INSERT INTO note (id) VALUES (%s)", [key])
        except psycopg.errors.UniqueViolation as e:
            print(e.diag.message_primary, e.diag.message_detail)
        print(c.execute("SELECT count(*) FROM note").fetchall())


asyncio.run(with_asyncpg())
with_psycopg()
