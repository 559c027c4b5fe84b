/** PostgreSQL's types: their OIDs in the logical database, and their text and binary forms. */
package io.kerf.proxy.postgres.type;
