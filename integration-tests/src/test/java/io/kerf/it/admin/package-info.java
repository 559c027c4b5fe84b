/** Administration in SQL: the process list, KILL, LOCK DATABASE, RELOAD and SHOW. */
package io.kerf.it.admin;
