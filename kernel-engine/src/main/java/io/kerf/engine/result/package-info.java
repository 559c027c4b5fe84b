/** Result sets over rows that have left their driver, and the conversions of their values. */
package io.kerf.engine.result;
