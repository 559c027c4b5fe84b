/** Works with a source's JDBC driver: finds it, connects, and keeps statements. It knows no lease or client. */
package io.kerf.engine.source.driver;
