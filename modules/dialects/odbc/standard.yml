# The `odbc` section of a dialect: what the ODBC driver needs to know of a database. With these defaults, it can only be
# read. A word in braces stands for a value; an empty statement is not run; patterns are PCRE, and ignore letter case.
drivers: "" # Is found in the name or library of the ODBC drivers that have this dialect by default.
ansi_drivers: psqlodbca\..*|(?:lib)?myodbc\d*a\..* # Matches the SQL_DRIVER_NAME of those that are refused.
products: .* # Matches SQL_DBMS_NAME, unless the connection names the dialect.
attributes: {} # Keywords of the connection string. They replace those of the URL.
max_name_bytes: 0 # 0: no limit.
violations: "" # Matches the numbers of errors about a value or constraint whose SQLSTATE does not say so.
warnings: "" # Where the driver hides those of the last statement: their level, number and text. `violations` fail it.

# A script is split at its semicolons.
quoted: "" # Matches what is quoted in another way than '...' and "...".
blocks: "" # Matches the start of a statement that has semicolons inside. It ends with the script, or a line that is a /.
commits: "" # Matches the statements that would end a transaction, and so are refused in one.
statement_end: ""
text_prefix: "" # Goes before each '...'.

set_up: "" # Each connection runs these first. Names must then go in double quotes, and a backslash be a letter like any.
set_up_reading: "" # Makes the next transaction read from one snapshot.
start_reading: "" # The first statements of that transaction.
pause_reading: "" # Gives up its locks, but not the snapshot.
set_schema: "" # {schema}: a name.
set_timezone: "" # {timezone}: a text.

# {hash} has 64 bits and a sign, {id} 30 bits, and {name} is a text. `lock` gives 1 or no row once the session has the lock,
# 0 to be tried again, or else why not.
# Without `unlock`, it runs in the transaction of another connection, which is rolled back to give the lock up.
lock: ""
unlock: ""
guard: "" # Keeps other writers out of {table} until the transaction ends.

# The catalog, in which {schema} and {name} are texts. A flag is 1 or 0.
current_schema: ""
tables: "" # Each schema called {schema} in any letter case, with each such table or NULL. Default: ODBC's own list.
table: "" # Whether it is plain, with no triggers or the like; its estimated rows; why it cannot be loaded, or NULL.
# In order: name, type, not null, has a default, computed, always numbered, loose equality, sequence. Default: as a query's.
columns: ""
# A row for each column, in order: kind (primary, unique, unique with nulls, foreign, check), name, column, condition; and of
# a foreign key the other schema, table and column, and the actions on delete and on update.
constraints: ""
objects: "" # Kind (table, view, index...), name; and of an index its table, and its columns as JSON or NULL.
has_type: "" # Whether there is a type called {name}. With it, the dialect needs the fragment `refusal`.

# Davit's types, by a pattern for the database's; the first that matches counts. In a query, a type is spelled as ODBC's
# name for it with its size, "unsigned" or "as float".
# Any other type travels as text or, in a query, as what ODBC takes it for.
column_types: {}
own_types: "" # Matches types that say more than Davit's do. Work tables get them too, and `unstorable` sees them.
array_types: "" # Matches types that take a list as {1,"a"}.
uncompared_types: "" # Matches types on which filters and watermarks are not left to the database.

# Expressions around a {value}, by kind. Bytes travel as they are, as do doubles that are read, and all else as text: booleans as 1 and 0,
# times as 2024-01-31 10:00:00.5. A timestamptz is written in UTC with no offset, and read with any or none.
read: {other: "{value}"}
write: {other: "{value}"}
insert: insert into {table} ({columns}) values {rows}
# By kind: makes rows of a {value} like {"1",NULL}. With utf8_as_bytes, if each column has one, a batch is sent so.
write_array: {}
insert_arrays: insert into {table} ({columns}) select {values}
utf8_as_bytes: false # The ODBC driver gives and takes texts as bytes too, and those are UTF-8.
# It makes those that it gives as C strings: so they are in the locale's encoding, and SQLGetData() loses the last one.
bytes_are_c_strings: false
gets_from_blocks: false # SQLSetPos() and SQLGetData() give a long value out of a block of rows.
# Where the ODBC driver keeps whole results in memory: the {key} with which the first page of the rows of {table} {where}
# ends, or no row if that is the last page.
page_end: ""
rows_per_insert: 1 # More than 1 where the driver does not send an array of parameters as one.
