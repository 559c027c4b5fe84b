/** Gets from MySQL Connector/J what it does not ask for, or drops. Only that driver loads these classes, since it may be absent. */
package io.kerf.proxy.mysql.connectorj;
