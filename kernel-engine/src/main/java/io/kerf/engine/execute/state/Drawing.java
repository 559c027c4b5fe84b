package io.kerf.engine.execute.state;

import java.util.Set;

/**
 * What a statement does with the databases' own sequences, each of which goes by the question for its last value.
 *
 * @param possible those that it may draw from
 * @param certain those that it has drawn from if it succeeds
 * @param asked those that it may draw from, and then asks its own connection about
 */
public record Drawing(Set<String> possible, Set<String> certain, Set<String> asked) {}
