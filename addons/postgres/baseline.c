/*
 * Only `RESET ALL` is sure to undo a borrower's settings, and it undoes those of `setup` too.
 * `setup` may not be fit to run twice, so what it leaves is read once, and put back each time.
 *
 * The server lists every setting but the custom ones, such as `app.tenant`. Their names are sought
 * in what `setup` sent, and in the functions which that names.
 */
#include "baseline.h"

#include "cleaning.h"
#include <stdlib.h>
#include <string.h>

/* `RESET ALL` resets neither the session authorization nor the role. */
#define RESET_SESSION                                                                              \
    "SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; RESET ALL; UNLISTEN *; "                       \
    "SELECT pg_catalog.pg_advisory_unlock_all();"

/* Builds `restore_sql` from the transcript in $1. Gives no row if a setting's name is computed. */
static const char describe_session[] =
    "WITH RECURSIVE code(body) AS ("
    "  SELECT lower(replace($1, '\"', '')) COLLATE \"C\""
    "  UNION"
    "  SELECT lower(replace(pg_get_functiondef(oid), '\"', '')) FROM code, pg_proc"
    /* Built-in functions have OIDs below 16384. */
    "  WHERE oid >= 16384 AND prokind IN ('f', 'p')"
    "    AND strpos(body, lower(proname) || '(') + strpos(body, lower(proname) || ' (') > 0"
    "), listed AS (SELECT name, setting, source FROM pg_settings"
    "), custom(name) AS MATERIALIZED ("
    "  SELECT found[1]"
    "  FROM code, regexp_matches(body, $$\\w[\\w$]*(?:\\.[\\w$]*\\w)+$$, 'g') found"
    "  EXCEPT SELECT lower(name) FROM listed"
    "), settings(rank, name, value) AS ("
    "  SELECT 1, name, setting FROM listed WHERE source = 'session'"
    "    AND name !~ '^transaction_(isolation|read_only|deferrable)$'"
    "  UNION ALL SELECT 1, name, current_setting(name, true) FROM custom"
    /* The user and role come last, since they may lack the right to change other settings. */
    "  UNION ALL SELECT 2, 'session_authorization', session_user"
    "  UNION ALL SELECT 3, 'role', current_setting('role')"
    "), locks(call) AS ("
    "  SELECT CASE mode WHEN 'ShareLock' THEN '_shared' ELSE '' END || CASE objsubid"
    "    WHEN 1 THEN format('(%L::int8);', classid::int8 << 32 | objid::int8)"
    "    ELSE format('(%L::int4, %L::int4);', classid::int4, objid::int4) END"
    "  FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid()"
    ") SELECT concat("
    /* Transaction locks keep the advisory locks of `setup` held while the session is reset. */
    "  (SELECT string_agg('SELECT pg_catalog.pg_advisory_xact_lock' || call, '') FROM locks),"
    "  '" RESET_SESSION "',"
    "  (SELECT string_agg('SELECT pg_catalog.pg_advisory_lock' || call, '') FROM locks),"
    /* Hexadecimal means the same whatever encoding and quoting a borrower has chosen. */
    "  (SELECT string_agg(format('SELECT pg_catalog.set_config(%L, pg_catalog.convert_from("
    "pg_catalog.decode(%L, ''hex''), %L), false);', name,"
    "     encode(convert_to(value, getdatabaseencoding()), 'hex'), getdatabaseencoding()),"
    "     '' ORDER BY rank)"
    "   FROM settings WHERE value IS NOT NULL)"
    ") WHERE NOT EXISTS (SELECT FROM code"
    "  WHERE body ~ $$\\mset_config\\s*\\((?!\\s*('[^']*'|\\$\\d+)(::\\w+)?\\s*,)$$"
    "     OR body ~ $$'\\s*set\\s+(session\\s+)?[\\w.]*[%']$$)";

async int weft_postgres__set_up(weft_postgres *self, weft_postgres_setup *setup, void *argument) {
    int error = await setup(self, argument);
    if (error < 0)
        return error;
    await weft_postgres__clean(self);
    return self->is_lost ? -ECONNRESET : 0;
}

static async int read_baseline(weft_postgres *self, const char *transcript) {
    PGresult *result;
    int error = await weft_postgres_query(self, &result, describe_session, 1, &transcript);
    defer PQclear(result);
    /* The role may be barred from the catalogs. */
    if (error < 0 && error != -EIO)
        return error;
    self->is_baseline_unknown = error < 0 || PQntuples(result) == 0;
    if (self->is_baseline_unknown)
        return 0;
    self->restore_sql = strdup(PQgetvalue(result, 0, 0));
    return self->restore_sql ? 0 : -ENOMEM;
}

async int weft_postgres__set_up_baseline(weft_postgres *self, weft_postgres_setup *setup,
                                         void *argument) {
    char *transcript = NULL;
    size_t size;
    self->transcript = open_memstream(&transcript, &size);
    if (!self->transcript)
        return -ENOMEM;
    defer free(transcript);
    int error = await weft_postgres__set_up(self, setup, argument);
    bool is_whole = !ferror(self->transcript);
    is_whole = fclose(self->transcript) == 0 && is_whole;
    self->transcript = NULL;
    if (error < 0)
        return error;
    return is_whole ? await read_baseline(self, transcript) : -ENOMEM;
}

const char *weft_postgres__restore_sql(const weft_postgres *self) {
    if (self->is_baseline_unknown)
        return NULL;
    return self->restore_sql ? self->restore_sql : RESET_SESSION;
}
