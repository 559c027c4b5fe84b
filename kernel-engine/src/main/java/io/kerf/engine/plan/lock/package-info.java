/** Locking reads that the shards cannot run by themselves. */
package io.kerf.engine.plan.lock;
