/*
 * The structure of MySQL, MariaDB, PostgreSQL and H2 statements.
 *
 * Tokens come from the hand-written lexer, by way of Keywords, which settles what depends on the dialect or on a word's
 * neighbours. That leaves every choice here to a few tokens of lookahead. Expressions and joins are flat sequences:
 * the builder nests them, by each dialect's own precedence.
 */
parser grammar SqlParser;

@header {
// Hide the classes of those names in this package.
import org.antlr.v4.runtime.Parser;
import org.antlr.v4.runtime.Token;
}

tokens {
    // Words and values. TypeWord is the type before a string; PlainRow is a whole row of literals and parameters.
    Word, Quoted, TypeWord, Number, Text, Parameter, Variable, PlainRow, Invalid,
    // Marks. QueryOpen is a parenthesis that opens a query.
    Open, QueryOpen, Close, OpenBracket, CloseBracket, OpenBrace, CloseBrace, Comma, Dot, Semicolon, Colon, DoubleColon,
    Arrow, Equal, Star, Sign, Operator,
    // Families of words, and words in one of their uses.
    Unit, TypeSuffix, Modifier, TrimSide, Lifetime, Skip, InMode, OnUpsert, JoinUsing, SetList, UnitInterval,
    // What SpecialForms marks. A Suffix follows a value and a Tail prolongs a construct; neither holds a value.
    Filler, Divider, CallFor, ForHistory, Suffix, Tail, LeadingDot, Examined, Tested, BareValues,
    // Keywords. An upper-case name is the word itself.
    ABORT, ADD, AGAINST, ALL, ALTER, ANALYZE, AND, ARRAY, AS, ASC, ASYMMETRIC, AT, BEGIN, BETWEEN, BINARY, BY, CASCADE,
    CASE, CHAIN, CHANGE, CHARACTER, CHARACTERISTICS, CHECK, COLLATE, COLUMN, COLUMNS, COMMENT, COMMIT, COMMITTED,
    CONCURRENTLY, CONFLICT, CONSISTENT, CONSTRAINT, CONSTRAINTS, CONVERT, CREATE, CROSS, CURRENT, CYCLE, DATA, DEFAULT,
    DEFERRABLE, DELETE, DESC, DESCRIBE, DISTINCT, DIV, DO, DROP, DUPLICATE, ELSE, END, ESCAPE, EXCEPT, EXCLUDE, EXISTS,
    EXPLAIN, FALSE, FETCH, FILTER, FIRST, FOLLOWING, FOR, FORCE, FOREIGN, FREEZE, FROM, FULL, FULLTEXT, GLOBAL, GROUP,
    GROUPING, GROUPS, HAVING, IF, IGNORE, ILIKE, IN, INDEX, INHERITS, INNER, INSERT, INTERSECT, INTERVAL, INTO, IS,
    ISNULL, ISOLATION, JOIN, KEY, LAST, LATERAL, LEFT, LEVEL, LIKE, LIMIT, LOCAL, LOCK, LOCKED, MATCH, MATERIALIZED,
    MEMBER, MERGE, MOD, MODE, MODIFY, NATIONAL, NATURAL, NEXT, NO, NOT, NOTHING, NOTNULL, NOWAIT, NULL, NULLS, OF,
    OFFSET, ON, ONLY, OPERATOR, OPTIMIZE, OR, ORDER, ORDINALITY, OUTER, OUTFILE, OVER, OVERLAPS, OVERRIDING, PARTITION,
    PERCENT, PERSIST, PLACING, PRECEDING, PREVIEW, PREVIOUS, PRIMARY, QUALIFY, RANGE, READ, RECURSIVE, REFERENCES, REGEXP,
    RELEASE, RENAME, REPEATABLE, REPLACE, RESET, RESPECT, RESTART, RESTRICT, RETURNING, RIGHT, ROLLBACK, ROLLUP, ROW,
    ROWS, SAVEPOINT, SEARCH, SELECT, SEPARATOR, SERIALIZABLE, SESSION, SET, SETS, SHARE, SIMILAR, SNAPSHOT, SOUNDS,
    SPATIAL, START, STRAIGHT_JOIN, SYMMETRIC, TABLE, TABLESAMPLE, THEN, TIES, TIME, TO, TOP, TRANSACTION, TRUE,
    TRUNCATE, TYPE, UNBOUNDED, UNCOMMITTED, UNION, UNIQUE, UPDATE, USE, USING, VACUUM, VALIDATE, VALUE, VALUES,
    VARIADIC, VERBOSE, VIEW, WAIT, WHEN, WHERE, WINDOW, WITH, WITHIN, WITHOUT, WORK, WRITE, XOR, ZONE
}

root: statement Semicolon* EOF;

statement
    : maintain
    | body
    | PREVIEW statement
    | explain
    | create
    | alter
    | drop
    | truncate
    | renameTables
    | transaction
    | set
    | USE identifier
    ;

body: with? (queryRest | insert | update | delete);

explain: (EXPLAIN | DESCRIBE | DESC | ANALYZE) (ANALYZE | VERBOSE | FOR | Word (Equal (Word | Text))? | group)* body;

// Queries

query: with? queryRest;

with: WITH RECURSIVE? cte (Comma cte)*;

cte
    : identifier identifiers? AS (NOT? MATERIALIZED)? (Open | QueryOpen) body Close
      (SEARCH Word FIRST BY identifier (Comma identifier)* SET identifier)?
      (CYCLE identifier (Comma identifier)* (RESTRICT | SET identifier (TO constant DEFAULT constant)? USING identifier))?
    ;

constant: Sign? Number | (TypeWord Filler*)? Text | INTERVAL Text units? | TRUE | FALSE;

queryRest: term (setOperator term)* orderBy? (limit | examined | lock | into | FOR (READ | FETCH) ONLY)*;
examined: Examined+ (Number | Parameter);

setOperator: (UNION | INTERSECT | EXCEPT) (ALL | DISTINCT)?;

term: select | subquery | values | TABLE ONLY? name Star?;

subquery: QueryOpen query Filler* Close;

values: VALUES row (Comma row)* | BareValues exprs;

row: ROW? parens;

select
    : SELECT selectOption* items? into? (FROM tables)? where? groupBy? (HAVING having=expr)?
      (WINDOW namedWindow (Comma namedWindow)*)? (QUALIFY qualify=expr)?
    ;

selectOption: DISTINCT (ON parens)? | ALL | Modifier | STRAIGHT_JOIN | top;

top: TOP (Number | Parameter | parens) PERCENT? (WITH TIES)?;

items: item (Comma item)*;

item: expr (AS label | bareAlias | Text)?;

into
    : INTO
      ( Variable (Comma Variable)*
      | OUTFILE Text (Word | Text | Number | BY | CHARACTER | SET | COLUMNS)*
      | (GLOBAL | LOCAL)? Lifetime TABLE? name
      | TABLE? name
      )
    ;

where: WHERE expr;

groupBy: GROUP BY (ALL | DISTINCT)? sortKey (Comma sortKey)* (WITH ROLLUP)?;

orderBy: ORDER BY sortKey (Comma sortKey)*;

sortKey: expr (ASC | DESC | USING (Operator | namedOperator))? (NULLS (FIRST | LAST))?;

limit
    : LIMIT (ALL | count=expr (Comma second=expr)?)
    | OFFSET offset=expr (ROW | ROWS)?
    | FETCH (FIRST | NEXT) (ROW | ROWS | count=expr PERCENT? (ROW | ROWS)) (ONLY | WITH TIES)
    | OpenBrace LIMIT count=expr (OFFSET offset=expr)? CloseBrace
    ;

lock
    : (FOR ((NO KEY)? UPDATE | KEY? SHARE) (OF name (Comma name)*)? | LOCK InMode SHARE MODE)
      (NOWAIT | Skip LOCKED | WAIT Number)?
    ;

namedWindow: identifier AS window;

window: Open (PARTITION BY exprs | base=identifier (PARTITION BY exprs)?)? orderBy? frame? Close;

frame: (ROWS | RANGE | GROUPS) (BETWEEN bound AND bound | bound) (EXCLUDE (CURRENT ROW | GROUP | TIES | NO Word))?;

bound: CURRENT ROW | (UNBOUNDED | expr) (PRECEDING | FOLLOWING);

// Tables

tables: joined (Comma joined)*;

joined: factor (join factor | joinCondition)*;

join: NATURAL? (INNER | CROSS | (LEFT | RIGHT | FULL) OUTER?)? JOIN | STRAIGHT_JOIN;

joinCondition: ON expr | JoinUsing identifiers (AS identifier)?;

factor
    : LATERAL? subquery history? alias?
    | (LATERAL | ONLY)? name
      (call (WITH ORDINALITY)? (alias | AS aliasColumns)? | Star? partitions? history? alias? indexHint* sample?)
    | ONLY Open name Close alias? sample?
    | LATERAL? ROWS FROM Open expr (AS aliasColumns)? (Comma expr (AS aliasColumns)?)* Close (WITH ORDINALITY)? alias?
    | Open tables Close alias?
    | BareValues exprs alias?
    | OpenBrace Word joined CloseBrace
    ;

alias: (AS identifier | bareAlias) aliasColumns?;

aliasColumns: Open aliasColumn (Comma aliasColumn)* Close;

aliasColumn: identifier (typeName (COLLATE name)?)?;

// The AND of BETWEEN is a part of the expression.
history: ForHistory Word (ALL | AS OF Filler? expr | BETWEEN expr | FROM expr TO expr);

partitions: PARTITION identifiers;

indexHint
    : (USE | FORCE | IGNORE) (INDEX | KEY) (FOR (JOIN | (ORDER | GROUP) BY))? Open (label (Comma label)*)? Close
    ;

sample: TABLESAMPLE name parens (REPEATABLE parens)?;

// Writes

insert
    : (INSERT | REPLACE | MERGE) (Modifier | IGNORE)* INTO? table=name partitions? (AS identifier)? insertColumns?
      (KEY identifiers)? (OVERRIDING Word VALUE)? (query | SET assignments | DEFAULT VALUES) rowAlias? upsert? returning?
    ;

insertColumns: Open (name (Comma name)*)? Close;

rowAlias: AS identifier identifiers?;

upsert
    : OnUpsert DUPLICATE KEY UPDATE assignments
    | OnUpsert CONFLICT (Open conflictKey (Comma conflictKey)* Close predicate=where? | ON CONSTRAINT identifier)?
      DO (NOTHING | UPDATE SET assignments filter=where?)
    ;

conflictKey: expr operatorClass=name?;

update: UPDATE (Modifier | IGNORE)* target=tables SET assignments (FROM from=tables)? where? orderBy? limit? returning?;

delete
    : DELETE (Modifier | IGNORE)* (name (Comma name)*)? FROM from=tables (USING using=tables)? where? orderBy? limit?
      returning?
    ;

assignments: assignment (Comma assignment)*;

assignment: (name subscript* | Open name (Comma name)* Close) (Equal | Operator) expr;

returning: RETURNING items;

// Expressions

exprs: expr (Comma expr)*;

expr: prefix* primary (infix prefix* primary | postfix)*;

prefix: NOT | Sign | Operator | BINARY | namedOperator;

infix
    : AND | OR | XOR | Equal | Star | Sign | Operator | DIV | MOD | ESCAPE | OVERLAPS
    | NOT? (IN | BETWEEN (SYMMETRIC | ASYMMETRIC)? | LIKE | ILIKE | REGEXP | SIMILAR TO)
    | IS NOT? DISTINCT FROM
    | SOUNDS LIKE
    | MEMBER OF
    | AT TIME ZONE
    | namedOperator
    ;

namedOperator: OPERATOR Open (identifier Dot)? (Equal | Star | Sign | Operator) Close;

postfix
    : IS NOT? (NULL | TRUE | FALSE | Word) Tail*
    | (ISNULL | NOTNULL | Suffix) Tail*
    | COLLATE (name | BINARY | DEFAULT)
    | DoubleColon typeName
    | subscript field*
    | OpenBrace ESCAPE expr CloseBrace
    ;

subscript: OpenBracket expr? (Colon expr?)? CloseBracket;

field: Dot (Word | Quoted | Star);

primary
    : (Number | Parameter)                                                               # valuePrimary
    | Text+                                                                              # textPrimary
    | (NULL | TRUE | FALSE | DEFAULT)                                                    # keywordPrimary
    | Variable                                                                           # variablePrimary
    | Star                                                                               # starPrimary
    | parens field*                                                                      # parensPrimary
    | (TypeWord Filler* | identifier (TypeSuffix | timeZone)) Text                       # typedPrimary
    | INTERVAL Sign? (Text | Number | Parameter) units?                                  # intervalPrimary
    | UnitInterval expr Unit                                                             # unitIntervalPrimary
    | (NEXT | CURRENT | PREVIOUS) VALUE FOR name                                         # nextValuePrimary
    | GROUPING SETS parens                                                               # setsPrimary
    | name call?                                                                         # namePrimary
    | CASE subject=expr? (when+ THEN expr)+ (ELSE expr)? END                             # casePrimary
    | EXISTS Tail* subquery                                                              # existsPrimary
    | ARRAY (array | subquery)                                                           # arrayPrimary
    | CONVERT Open expr (Comma castType | USING label) Close                             # convertPrimary
    | MATCH (Open exprs Close | name (Comma name)*) AGAINST Open expr
      ((InMode | WITH) (Word | NATURAL | MODE | WITH)+)? Close                           # matchPrimary
    | OpenBrace Word expr CloseBrace                                                     # escapePrimary
    ;

// In H2's WHEN > 1, the word stands for the subject of the CASE.
when: (WHEN | Comma) expr | Tested (infix prefix* primary | postfix)+;

parens: Open exprs? Close | PlainRow | subquery;

array: OpenBracket (exprs | array (Comma array)*)? CloseBracket;

units: Unit group? (TO Unit group?)?;

call
    : ( CallFor? Open (DISTINCT | ALL)? TrimSide? FROM? arguments? (orderBy Filler*)?
        (SEPARATOR (Text | Number | Parameter) | USING label)?
        (LIMIT (Number | Parameter) ((Comma | OFFSET) (Number | Parameter))?)? Close
      | subquery
      )
      Tail* (WITHIN GROUP Open within=orderBy Close)? (FILTER Open where Close)? ((IGNORE | RESPECT) NULLS)?
      (OVER (identifier | window))?
    ;

arguments: argument ((Comma | FROM | FOR | PLACING | Colon | VALUE | Arrow | Divider) argument)*;

argument: Filler+ (expr (AS castType)? Filler*)? | (VARIADIC | KEY)? expr (AS castType)? Filler*;

castType: typeName (bareAlias | SET | BINARY | ARRAY | COLLATE | DEFAULT | Text | Number)*;

typeName
    : (NATIONAL identifier | name | BINARY | ARRAY) (TypeSuffix | timeZone | units | group)*
      (ARRAY | OpenBracket Number? CloseBracket)*
    ;

timeZone: (WITH | WITHOUT) TIME ZONE;

// Schema

create: CREATE (~(TABLE | INDEX | VIEW))* (createTable | createIndex | createView);

createTable
    : TABLE ifNotExists? table=name (LIKE name | PARTITION OF name)? elements? tableOption* (AS? query trailer?)?
    ;

elements: Open (element (Comma element)*)? Close;

element: constraint | LIKE name loose* | column;

tableOption
    : INHERITS Open name (Comma name)* Close
    | ~(INHERITS | AS | SELECT | TABLE | UNION | Open | QueryOpen | Close | Semicolon | Invalid | Dot) (group | Dot)*
    ;

trailer: WITH (identifier | CHECK)+;

column: identifier (typeName columnOption*)?;

columnOption
    : (CONSTRAINT identifier?)? (PRIMARY? KEY | UNIQUE KEY? | CHECK group | reference)
    | CONSTRAINT identifier
    | group Dot*
    | ~(CONSTRAINT | PRIMARY | KEY | UNIQUE | CHECK | REFERENCES
        | SELECT | Comma | Open | QueryOpen | Close | Semicolon | Invalid | Dot) Dot*
    ;

// A second pass reads the value after DEFAULT, which the options above skip.
columnValue: expr (NOT NULL)?;

constraint
    : (CONSTRAINT ifNotExists? constraintName=identifier?)?
      ( CHECK group loose*
      | FOREIGN KEY keyHead keyParts reference loose*
      | (PRIMARY KEY | (UNIQUE | FULLTEXT | SPATIAL) (KEY | INDEX)? | KEY | INDEX) keyHead (keyParts loose*)?
      | EXCLUDE (USING identifier)? keyParts loose*
      )
    ;

keyHead: ifNotExists? (NULLS (NOT | ALL)? DISTINCT)? indexName=identifier? (USING (INDEX indexName=identifier | Word))?;

keyParts: Open keyPart (Comma keyPart)* Close;

keyPart: loose+;

reference: REFERENCES name identifiers?;

createIndex
    : INDEX CONCURRENTLY? ifNotExists? index=name? (USING Word)? ON ONLY? table=name (USING Word)? keyParts loose*
    ;

createView: VIEW ifNotExists? name identifiers? (WITH group)? AS query trailer?;

alter
    : ALTER (Word | IGNORE)* TABLE ifExists? ONLY? name Star? (NOWAIT | WAIT Number)? (alteration (Comma alteration)*)?
    | ALTER INDEX ifExists? name (RENAME TO identifier | loose+)
    ;

alteration
    : ADD constraint                                                                            # addConstraint
    | ADD COLUMN? ifNotExists? (column | elements loose*)                                       # addColumn
    | MODIFY COLUMN? ifExists? column                                                           # modifyColumn
    | CHANGE COLUMN? ifExists? identifier column                                                # changeColumn
    | (DROP | ALTER | VALIDATE | RENAME) (CONSTRAINT | FOREIGN KEY | CHECK | INDEX | KEY) ifExists? identifier
      (TO identifier | loose*)                                                                  # useConstraint
    | DROP COLUMN? ifExists? identifier (CASCADE | RESTRICT)?                                   # dropColumn
    | RENAME (TO | AS)? name                                                                    # renameTable
    | RENAME COLUMN? ifExists? identifier TO identifier                                         # renameColumn
    | ALTER COLUMN? ifExists? identifier RENAME TO identifier                                   # renameAlteredColumn
    | ALTER COLUMN? ifExists? identifier ((SET DATA)? TYPE)? typeName columnOption*             # retypeColumn
    | loose+                                                                                    # otherAlteration
    ;

drop
    : DROP (Lifetime | MATERIALIZED)? (TABLE | VIEW) ifExists? name (Comma name)* (NOWAIT | WAIT Number)?
      (CASCADE | RESTRICT)?
    | DROP INDEX CONCURRENTLY? ifExists? name (Comma name)* (ON table=name)? loose*
    ;

truncate: TRUNCATE TABLE? ONLY? name Star? (Comma ONLY? name Star?)* (Word | RESTART | CASCADE | RESTRICT | NOWAIT)*;

renameTables: RENAME TABLE name TO name (Comma name TO name)*;

maintain
    : (ANALYZE | OPTIMIZE) (Word | LOCAL)? TABLE name (Comma name)* (Word | FOR | ALL | Number)*
    | (ANALYZE | VACUUM) (group | FULL | FREEZE | VERBOSE | ANALYZE)* (name identifiers? (Comma name identifiers?)*)?
    | COMMENT ON (TABLE | COLUMN) name IS (Text | NULL)
    ;

ifExists: IF EXISTS;

ifNotExists: IF NOT EXISTS;

// What DDL skips. It never holds a query. Nothing that can follow a name may start with a dot, or else the parser would
// look to the end of the statement at each dot, to see whether the name goes on.
loose: (group | ~(SELECT | Comma | Open | QueryOpen | Close | Semicolon | Invalid | Dot)) Dot*;

group: Open (group | ~(SELECT | Open | QueryOpen | Close | Semicolon | Invalid))* Close;

// Transactions and the connection

transaction
    : (BEGIN (WORK | TRANSACTION)? | START TRANSACTION) modes?                        # begin
    | (COMMIT | END) (WORK | TRANSACTION)? chain?                                     # commit
    | (ROLLBACK | ABORT) (WORK | TRANSACTION)? (TO SAVEPOINT? identifier | chain)?    # rollback
    | SAVEPOINT identifier                                                            # savepoint
    | RELEASE SAVEPOINT? identifier                                                   # release
    ;

chain: AND NO? CHAIN (NO? RELEASE)? | NO? RELEASE;

modes: transactionMode (Comma? transactionMode)*;

transactionMode
    : ISOLATION LEVEL (READ (UNCOMMITTED | COMMITTED) | REPEATABLE READ | SERIALIZABLE)
    | READ (ONLY | WRITE)
    | NOT? DEFERRABLE
    | WITH CONSISTENT SNAPSHOT
    ;

set
    : (SET | SetList) (SESSION | LOCAL)? (CHARACTERISTICS AS)? TRANSACTION modes
    | SET CONSTRAINTS (ALL | name (Comma name)*) Word
    | SET setting (Comma settingValue)*
    | SetList setting (Comma setting)*
    | RESET (ALL | SESSION? settingName)
    ;

setting: (SESSION | LOCAL | GLOBAL | PERSIST)? settingName (Equal | Operator | TO)? settingValue;

settingName: TIME ZONE | CHARACTER SET | name | Variable | Modifier;

settingValue: ON | ALL | BINARY | expr;

// Names

name: LeadingDot? identifier field*;

identifiers: Open identifier (Comma identifier)* Close;

// After AS, any word will do.
label: ~(Number | Parameter | Variable | PlainRow | Invalid | Open | QueryOpen | Close | OpenBracket | CloseBracket
    | OpenBrace | CloseBrace | Comma | Dot | Semicolon | Colon | DoubleColon | Arrow | Equal | Star | Sign | Operator);

// The keywords added here start a clause that can follow a table or an expression.
identifier: bareAlias | SET | OFFSET | WINDOW | RETURNING | USE | IGNORE;

bareAlias
    : Word | Quoted | Unit | Suffix | TypeSuffix | Lifetime | Skip
    | ABORT | ADD | AGAINST | ALTER | ANALYZE | AT | BEGIN | BY | CASCADE | CHAIN | CHANGE | CHARACTER | CHARACTERISTICS
    | COLUMNS | COMMENT | COMMIT | COMMITTED | CONFLICT | CONSISTENT | CONSTRAINTS | CURRENT | CYCLE | DATA | DEFERRABLE
    | DELETE | DESCRIBE | DO | DROP | DUPLICATE | END | ESCAPE | EXCLUDE | EXPLAIN | FILTER | FIRST | FOLLOWING | FREEZE
    | GLOBAL | GROUPING | GROUPS | IF | INHERITS | INSERT | INTERVAL | ISOLATION | LAST | LEVEL | LOCAL | LOCKED
    | MATERIALIZED | MEMBER | MERGE | MOD | MODE | MODIFY | NATIONAL | NEXT | NO | NOTHING | NOWAIT | NULLS | OF
    | OPTIMIZE | ORDINALITY | OVER | OVERRIDING | PERCENT | PERSIST | PLACING | PRECEDING | PREVIEW | PREVIOUS | RANGE | READ
    | RECURSIVE | RELEASE | RENAME | REPEATABLE | REPLACE | RESET | RESPECT | RESTART | RESTRICT | ROLLBACK | ROLLUP
    | ROW | ROWS | SAVEPOINT | SEARCH | SEPARATOR | SERIALIZABLE | SESSION | SETS | SHARE | SNAPSHOT | SOUNDS | START
    | TIES | TIME | TRANSACTION | TRUNCATE | TYPE | UNBOUNDED | UNCOMMITTED | UPDATE | VACUUM | VALIDATE | VALUE
    | VERBOSE | VIEW | WAIT | WITHIN | WITHOUT | WORK | WRITE | ZONE
    ;
