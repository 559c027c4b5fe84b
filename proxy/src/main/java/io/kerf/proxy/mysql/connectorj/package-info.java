/** Has MySQL Connector/J ask MariaDB for extended metadata. Only that driver loads these classes, since it may be absent. */
package io.kerf.proxy.mysql.connectorj;
