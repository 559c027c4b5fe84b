package io.kerf.proxy.postgres.order;

/** How far a server has got with a statement. */
public enum Stage {
    PARSE,
    /** It plans the statement here. */
    BIND,
    EXECUTE
}
