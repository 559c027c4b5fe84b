"""Prints what clients see of batches, records, large objects and notifications. It must be the same as on one database."""
import asyncio

import asyncpg
import psycopg
import psycopg2


async def records():
    c = await asyncpg.connect()
    for sql, *values in [
        ("SELECT ROW(1, 'a', NULL::int, ROW(2.5, now() > now()))",),
        ("SELECT (id, name), price FROM item WHERE id > $1 ORDER BY 1 DESC", 2),
        ("SELECT t FROM (SELECT id, price FROM item WHERE id = $1) t", 2),
        ("SELECT m, array_agg((id, name) ORDER BY id) FROM item GROUP BY m ORDER BY m",),
        ("SELECT * FROM (SELECT id, (name, doc) AS r FROM item) t ORDER BY id",),
        ("SELECT (id, name, m)::pair FROM item WHERE id = $1", 1),
        ("SELECT (id, name, m)::pair FROM item WHERE id = $1", 2),
        ("SELECT ROW(1) UNION ALL SELECT ROW(2)",),
        ("UPDATE item SET name = name WHERE id = $1 RETURNING (id, price)", 1),
    ]:
        print(await c.fetch(sql, *values))
    await c.execute("SET extra_float_digits = -3")
    print(await c.fetch("SELECT *, 0.1::float8 + 0.2, ARRAY[1 / 3::float8], pi()::text FROM far ORDER BY weight"))
    print(await c.fetch("SELECT sum(id / 7::float8) > 2, max(id / 7::float8) FROM item"))
    await c.close()
    with psycopg.connect(client_encoding="LATIN1") as c:
        print(c.execute("SELECT (id, name) FROM item WHERE id = 3", binary=True).fetchall())


async def notifications():
    listener, other = await asyncpg.connect(), await asyncpg.connect()
    heard = asyncio.Queue()
    await listener.add_listener("News", lambda c, pid, channel, payload: heard.put_nowait((channel, payload)))
    await other.execute("BEGIN; NOTIFY \"News\", 'undone'; ROLLBACK; NOTIFY news, 'other'; NOTIFY \"News\", 'é'")
    print(await asyncio.wait_for(heard.get(), 30))
    await other.execute("SELECT pg_notify('News', name) FROM item WHERE id = 3")
    print(await asyncio.wait_for(heard.get(), 30))
    await listener.close()
    await other.close()
    with psycopg.connect() as c:
        c.add_notify_handler(lambda n: print(n.channel, n.payload))
        for sql in ["LISTEN a", "ROLLBACK", "LISTEN b", "COMMIT", "NOTIFY a", "NOTIFY b, 'own'", "SELECT 1", "COMMIT",
                    "UNLISTEN *", "COMMIT", "NOTIFY b", "COMMIT"]:
            print(c.execute(sql).statusmessage)


def large_objects():
    c = psycopg2.connect("")
    made = c.lobject(0, "wb")
    made.write(bytes(range(256)) * 100)
    made.close()
    c.commit()
    read = c.lobject(made.oid, "rb")
    print(read.seek(-3, 2), read.read(), read.tell())
    read.unlink()
    c.commit()
    c.close()


def copies():
    with psycopg.connect() as c:
        for encoding, codec, text in [("SJIS", "cp932", "ソ表能|\\\\"), ("GBK", "gbk", "乗亅"), ("BIG5", "big5", "功許")]:
            with c.cursor().copy(f"COPY note (id, body) FROM STDIN (ENCODING '{encoding}', DELIMITER ';')") as copy:
                for byte in f"1;{text}\n".encode(codec):
                    copy.write(bytes([byte]))
            with c.cursor().copy(f"COPY note (body, id) TO STDOUT (ENCODING '{encoding}', DELIMITER '|')") as copy:
                print(b"".join(copy), c.execute("SELECT body FROM note").fetchall())
            c.rollback()
        for last in (1, 9999):
            c.execute("CREATE TABLE tree (id int PRIMARY KEY, up int REFERENCES tree)")
            print([column for column in c.execute("SELECT up FROM tree").description],
                  c.execute("SELECT up FROM tree").pgresult.ftable(0) == c.execute("SELECT 'tree'::regclass::oid").fetchone()[0])
            try:
                with c.cursor().copy("COPY tree FROM STDIN") as copy:
                    for key in range(1, 2501):
                        copy.write_row((key, key + 1 if key < 2500 else last))
                print(c.execute("SELECT count(*), sum(up) FROM tree").fetchall())
            except psycopg.errors.ForeignKeyViolation as e:
                print(e.diag.message_detail)
            c.rollback()


def batches():
    with psycopg.connect() as c:
        cursor = c.cursor()
        cursor.executemany("INSERT INTO note (id, body) VALUES (%s, %s)", [(key, str(key)) for key in range(1200)])
        print(cursor.rowcount)
        cursor.executemany("UPDATE note SET body = body || %s WHERE id < %s", [(key, key) for key in range(9)])
        print(cursor.rowcount, c.execute("SELECT body FROM note WHERE id < 3 ORDER BY id").fetchall())
        c.rollback()


asyncio.run(records())
asyncio.run(notifications())
large_objects()
copies()
batches()
