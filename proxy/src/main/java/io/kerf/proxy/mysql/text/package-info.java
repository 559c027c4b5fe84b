/** Character sets, and what the proxy must do to a statement's text before the kernel sees it. */
package io.kerf.proxy.mysql.text;
