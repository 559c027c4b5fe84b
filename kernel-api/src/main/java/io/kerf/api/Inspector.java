package io.kerf.api;

import io.kerf.api.schema.Catalog;
import java.sql.SQLException;
import java.util.List;

/** Checks rules against the live databases, for {@code kerf check}. */
@FunctionalInterface
public interface Inspector {
    /** Each problem in a sentence, with its remedy. It runs on the thread that asks for the check, once all sources have answered. */
    List<String> inspect(Catalog catalog) throws SQLException;
}
