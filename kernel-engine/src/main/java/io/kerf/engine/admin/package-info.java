/** What administration finds out: statistics, the health of sources, and whether new rules would move rows. */
package io.kerf.engine.admin;
