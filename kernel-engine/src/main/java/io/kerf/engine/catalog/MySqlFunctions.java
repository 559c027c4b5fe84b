package io.kerf.engine.catalog;

import io.kerf.api.schema.FunctionTraits;
import io.kerf.api.schema.FunctionTraits.Dependence;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The built-in functions of MySQL 8 and MariaDB. The plain ones are listed too: a loadable function may be an aggregate,
 * and most accounts cannot see which are installed.
 */
final class MySqlFunctions {
    static final FunctionList ALL = new FunctionList()
            .aggregates("""
                    avg bit_and bit_or bit_xor count group_concat grouping json_arrayagg json_objectagg max median min
                    percentile_cont percentile_disc st_collect std stddev stddev_pop stddev_samp sum var_pop var_samp
                    variance""")
            .scalars(Dependence.CLOCK, """
                    curdate current_date current_time current_timestamp curtime localtime localtimestamp now
                    unix_timestamp utc_date utc_time utc_timestamp""")
            .scalars(Dependence.RANDOM, """
                    benchmark encrypt rand random_bytes sleep sysdate uuid uuid_short""")
            .scalars(Dependence.CONNECTION, """
                    binlog_gtid_pos connection_id current_role current_user currval database found_rows icu_version
                    is_free_lock is_used_lock last_insert_id lastval load_file master_gtid_wait master_pos_wait
                    ps_current_thread_id ps_thread_id roles_graphml row_count rownum schema session_user source_pos_wait
                    system_user user version wait_for_executed_gtid_set""")
            // A match's relevance depends on the table's other rows.
            .scalars(Dependence.READS, "match")
            .scalars(Dependence.WRITES, "get_lock nextval release_all_locks release_lock setval")
            .scalars(Dependence.NONE, """
                    cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number

                    any_value binary cast coalesce convert decode decode_oracle default greatest if ifnull interval isnull
                    least name_const nullif row value values

                    abs acos asin atan atan2 bit_count ceil ceiling conv cos cot crc32 degrees exp floor ln log
                    log10 log2 mod pi pow power radians round sign sin sqrt tan truncate

                    ascii bin bit_length char char_length character_length charset coercibility collation concat
                    concat_ws elt export_set extractvalue field find_in_set format
                    from_base64 hex insert instr lcase left length locate lower lpad ltrim make_set mid
                    oct octet_length ord position quote regexp_instr regexp_replace
                    regexp_substr repeat replace reverse right rpad rtrim soundex space strcmp substr substring
                    substring_index to_base64 trim ucase unhex updatexml upper weight_string

                    adddate addtime convert_tz date date_add date_format date_sub datediff day dayname
                    dayofmonth dayofweek dayofyear extract from_days from_unixtime get_format hour last_day makedate
                    maketime microsecond minute month monthname period_add period_diff quarter sec_to_time second
                    str_to_date subdate subtime time time_format time_to_sec timediff timestamp timestampadd
                    timestampdiff to_days to_seconds week weekday weekofyear year yearweek

                    aes_decrypt aes_encrypt compress encode inet6_aton inet6_ntoa inet_aton inet_ntoa is_ipv4
                    is_ipv4_compat is_ipv4_mapped is_ipv6 md5 old_password password sha sha1 sha2 uncompress
                    uncompressed_length

                    column_add column_check column_create column_delete column_exists column_get column_json column_list
                    json_array json_array_append json_array_insert json_compact json_contains
                    json_contains_path json_depth json_detailed json_equals json_exists json_extract json_insert
                    json_keys json_length json_loose json_merge json_merge_patch json_merge_preserve
                    json_normalize json_object json_overlaps json_pretty
                    json_query json_quote json_remove json_replace json_schema_valid json_schema_validation_report
                    json_search json_set json_storage_free json_storage_size json_table json_type json_unquote json_valid
                    json_value

                    geomcollection geometrycollection linestring mbrcontains mbrcoveredby mbrcovers mbrdisjoint mbrequals
                    mbrintersects mbroverlaps mbrtouches mbrwithin multilinestring multipoint multipolygon point polygon
                    st_area st_asbinary st_asgeojson st_astext st_aswkb st_aswkt st_buffer st_centroid st_contains
                    st_convexhull st_crosses st_difference st_dimension st_disjoint st_distance st_distance_sphere
                    st_endpoint st_envelope st_equals st_exteriorring st_geohash st_geometryfromtext st_geometryn
                    st_geometrytype st_geomfromgeojson st_geomfromtext st_geomfromwkb st_intersection st_intersects
                    st_isclosed st_isempty st_issimple st_isvalid st_latitude st_length st_linefromtext st_longitude
                    st_makeenvelope st_numgeometries st_numpoints st_overlaps st_pointfromtext st_pointfromwkb st_pointn
                    st_polyfromtext st_polygonfromtext st_simplify st_srid st_startpoint st_symdifference st_touches
                    st_transform st_union st_within st_x st_y

                    area asbinary astext aswkb aswkt boundary buffer centroid contains convexhull crosses dimension
                    disjoint endpoint envelope equals exteriorring geomcollfromtext geomcollfromwkb
                    geometrycollectionfromtext geometrycollectionfromwkb geometryfromtext geometryfromwkb geometryn
                    geometrytype geomfromtext geomfromwkb glength interiorringn intersects isclosed isempty isring issimple
                    linefromtext linefromwkb linestringfromtext linestringfromwkb mbrequal mlinefromtext mlinefromwkb
                    mpointfromtext mpointfromwkb mpolyfromtext mpolyfromwkb multilinestringfromtext
                    multilinestringfromwkb multipointfromtext multipointfromwkb multipolygonfromtext multipolygonfromwkb
                    numgeometries numinteriorrings numpoints overlaps pointfromtext pointfromwkb pointn pointonsurface
                    polyfromtext polyfromwkb polygonfromtext polygonfromwkb srid startpoint touches within x y
                    st_boundary st_geomcollfromtext st_geomcollfromwkb st_geometrycollectionfromtext
                    st_geometrycollectionfromwkb st_geometryfromwkb st_interiorringn st_isring st_linefromwkb
                    st_linestringfromtext st_linestringfromwkb st_mlinefromtext st_mlinefromwkb st_mpointfromtext
                    st_mpointfromwkb st_mpolyfromtext st_mpolyfromwkb st_multilinestringfromtext
                    st_multilinestringfromwkb st_multipointfromtext st_multipointfromwkb st_multipolygonfromtext
                    st_multipolygonfromwkb st_numinteriorrings st_pointonsurface st_polyfromwkb st_polygonfromwkb st_relate

                    concat_operator_oracle decode_histogram des_decrypt des_encrypt lpad_oracle ltrim_oracle replace_oracle
                    rpad_oracle rtrim_oracle substr_oracle trim_oracle""");

    /** Built into some servers only. On the others a stored function may have the name. */
    private static final FunctionList SOME = new FunctionList()
            .scalars(Dependence.RANDOM, "sys_guid uuid_v4 uuid_v7")
            .scalars(Dependence.CONNECTION, "wsrep_last_seen_gtid wsrep_last_written_gtid wsrep_sync_wait_upto_gtid")
            .scalars(Dependence.NONE, """
                    add_months bin_to_uuid chr crc32c format_bytes format_pico_time gtid_subset gtid_subtract is_uuid kdf
                    lengthb natural_sort_key nvl nvl2 regexp_like sformat statement_digest statement_digest_text to_char
                    to_number trunc uuid_to_bin validate_password_strength

                    json_array_intersect json_key_value json_object_filter_keys json_object_to_array

                    from_vector string_to_vector to_vector vec_distance vec_distance_cosine vec_distance_euclidean
                    vec_fromtext vec_totext vector_dim vector_distance vector_to_string

                    st_buffer_strategy st_frechetdistance st_hausdorffdistance st_latfromgeohash st_lineinterpolatepoint
                    st_lineinterpolatepoints st_longfromgeohash st_pointatdistance st_pointfromgeohash st_swapxy
                    st_validate""");

    /** MariaDB's names for a built-in function as it works under one sql_mode. */
    private static final Pattern MODE_SCHEMA = Pattern.compile("(?i)(mariadb|oracle|maxdb)_schema");

    private MySqlFunctions() {}

    /** What the name may mean besides a stored function. */
    static Optional<FunctionTraits> besidesStored(@Nullable String schema, String name) {
        if (schema == null) {
            return SOME.get(name);
        }
        return MODE_SCHEMA.matcher(schema).matches() ? ALL.get(name) : Optional.empty();
    }
}
