/** For the tests of a plugin. It needs no test framework. */
package io.kerf.testkit;
