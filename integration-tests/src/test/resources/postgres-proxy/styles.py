import os
import psycopg

os.environ["PGDATESTYLE"] = "German"
c = psycopg.connect(autocommit=True)


def show(sql, binary=False):
    """Prints the bytes as they have come."""
    print(sql)
    try:
        r = c.execute(sql, binary=binary).pgresult
        for i in range(r.ntuples):
            print(" ", [r.get_value(i, k) for k in range(r.nfields)])
    except psycopg.Error as e:
        print(" ", e.sqlstate, e.diag.message_primary, e.diag.message_detail)


print(c.info.parameter_status("DateStyle"))
show("SET TIME ZONE 'Europe/Berlin'")
show("CREATE TABLE visit (id int PRIMARY KEY, d date DEFAULT '03.04.2020', t timestamp(0), z timestamptz, zs timestamptz[], r daterange, s text)")
show("CREATE TABLE diary (day date PRIMARY KEY, z timestamptz, made timestamptz DEFAULT now())")
show("""INSERT INTO visit (id, d, t, z) VALUES (1, '01.02.2024', '01.02.2024 10:00', '2023-10-29 00:30Z'),
  (2, '2024-01-02', '2024-01-02 23:59:59', '2023-10-29 01:10:00.25Z'), (3, '1999-12-31', '2023-12-01', '2024-07-01 12:00Z'),
  (4, '0044-03-15 BC', '0044-03-15 12:00 BC', 'infinity'), (5, '-infinity', '12024-01-01', NULL), (6, '0012-11-10', NULL, '1970-01-01Z')""")
show("UPDATE visit SET zs = ARRAY[z], r = daterange(d, NULL), s = d")
show("CREATE VIEW early AS SELECT id, DATE '01.02.2024' AS d FROM visit WHERE z < '02.01.2024 10:00'")
for style in "German", "SQL, MDY", "SQL, DMY", "Postgres, MDY", "Postgres, DMY":
    show(f"SELECT set_config('DateStyle', '{style}', false)")
    print(c.info.parameter_status("DateStyle"))
    for binary in False, True:
        for key in "d", "t DESC", "z":
            show(f"SELECT *, z::text, 'on ' || d FROM visit ORDER BY {key}", binary)
        show("SELECT min(d), max(t), min(z), count(DISTINCT z) FROM visit", binary)
        show("SELECT v.d, v.t, v.z, v.zs, v.r, w.z, ROW(w.d) FROM visit v JOIN visit w ON w.id = 7 - v.id ORDER BY v.id", binary)
    show("SELECT d, count(*) FROM visit GROUP BY d ORDER BY 2, 1")
    show("SELECT * FROM early ORDER BY id")
    show("SELECT id FROM visit WHERE z > (SELECT min(z) FROM visit WHERE id < 3) AND t < now() ORDER BY id")
    with c.cursor().copy("COPY (SELECT * FROM visit ORDER BY z) TO STDOUT") as rows:
        print([bytes(row) for row in rows])
    show("BEGIN")
    show("UPDATE visit SET id = id + 101")
    show("INSERT INTO diary (day, z) SELECT d, z FROM visit WHERE d > '1900-01-01'")
    show("UPDATE diary SET day = day + 1")
    show("INSERT INTO diary (day) VALUES ('05/06/2021')")
    show("DECLARE c CURSOR FOR SELECT * FROM visit ORDER BY z")
    show("FETCH 2 c")
    show("SELECT day, z, made = now() FROM diary WHERE day IN ('2024-02-02', '01/03/2024', '05/06/2021') ORDER BY 1")
    show("FETCH ALL c", True)
    show("SET LOCAL DateStyle = ISO")
    show("SELECT day, z FROM diary ORDER BY 1")
    show("INSERT INTO diary (day) VALUES ('2024-02-02')")
    show("ROLLBACK")
    show("SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = 'visit'::regclass")
    with psycopg.connect(options="-c DateStyle=ISO,MDY") as other:
        print(other.execute("SELECT d::text FROM early ORDER BY id").fetchall())
# The server cannot read these back.
for setting in "TIME ZONE 'Asia/Kolkata'", "TIME ZONE 'Europe/Moscow'", "TIME ZONE -3", "TIME ZONE '+03:30'", "DateStyle = 'German, MDY'":
    show("SET " + setting)
    for binary in False, True:
        show("SELECT * FROM visit ORDER BY z", binary)
        show("SELECT max(z), min(d) FROM visit WHERE id < 4", binary)
show("DROP VIEW early")
show("DROP TABLE visit, diary")
