package io.kerf.engine.catalog;

import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.FunctionTraits.Dependence;
import java.util.Optional;
import java.util.regex.Pattern;

/** What pg_proc does not say of PostgreSQL's functions. */
final class PostgresFunctions {
    /** What looks like a call but is syntax, and so is not in pg_proc. */
    static final FunctionList SYNTAX = new FunctionList()
            .aggregates("grouping json_arrayagg json_objectagg")
            .scalars(Dependence.CLOCK, "current_date current_time current_timestamp localtime localtimestamp")
            .scalars(Dependence.CONNECTION, """
                    current_catalog current_role current_schema current_user session_user system_user user""")
            .scalars(Dependence.NONE, """
                    array cast coalesce collation extract greatest json json_array json_exists json_object json_query
                    json_scalar json_serialize json_table json_value least normalize nullif overlay position row substring
                    treat trim xmlconcat xmlelement xmlexists xmlforest xmlparse xmlpi xmlroot xmlserialize xmltable
                    xmlattributes xmlnamespaces""");

    /** Built in, or from the extensions that PostgreSQL ships, where the declared volatility says too much or too little. */
    private static final FunctionList NATIVE = new FunctionList()
            .scalars(Dependence.CLOCK, "age now statement_timestamp transaction_timestamp")
            .scalars(Dependence.RANDOM, """
                    array_sample array_shuffle clock_timestamp gen_random_bytes gen_random_uuid gen_salt pg_sleep
                    pg_sleep_for pg_sleep_until random random_normal timeofday uuid_generate_v1 uuid_generate_v1mc
                    uuid_generate_v4 uuidv4 uuidv7 pgp_pub_encrypt pgp_pub_encrypt_bytea pgp_sym_encrypt
                    pgp_sym_encrypt_bytea""")
            .scalars(Dependence.CONNECTION, """
                    current_query currval lastval pg_is_in_recovery pg_last_wal_receive_lsn pg_last_wal_replay_lsn
                    pg_last_xact_replay_timestamp""")
            .scalars(Dependence.NONE, "pg_collation_for pg_column_size pg_input_is_valid pg_typeof unaccent");

    /** Stable functions that look at the server or its catalog, whose object ids differ from source to source. */
    private static final Pattern ABOUT_THE_SERVER = Pattern.compile(
            "(pg|has|current|txid|inet_client|inet_server)_.*|(to_)?reg(?!exp|r_).*|.*_description|acl.*|format_type|get.*"
                    + "|mxid_age|oidvectortypes|row_security_active|version");

    private PostgresFunctions() {}

    /**
     * Tells what a function depends on.
     *
     * @param volatility the letter in pg_proc
     * @param compiled whether it is written in C
     */
    static Dependence dependence(String name, String volatility, boolean builtIn, boolean compiled) {
        if (volatility.equals("i")) {
            return Dependence.NONE;
        }
        Optional<FunctionTraits> known = builtIn || compiled ? NATIVE.get(name) : Optional.empty();
        if (known.isPresent()) {
            return known.get().dependence();
        }
        if (volatility.equals("v")) {
            return builtIn && name.endsWith("_size") ? Dependence.CONNECTION : Dependence.WRITES;
        }
        if (!builtIn || name.contains("_to_xml")) {
            return Dependence.READS;
        }
        // The other stable ones depend only on settings, such as the time zone.
        return ABOUT_THE_SERVER.matcher(name).matches() ? Dependence.CONNECTION : Dependence.NONE;
    }
}
