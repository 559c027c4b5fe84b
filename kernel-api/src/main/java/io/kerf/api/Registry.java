package io.kerf.api;

import io.kerf.api.bind.StatementChecker;
import io.kerf.api.config.Setting;
import io.kerf.api.error.KerfException;
import io.kerf.api.merge.ResultMerger;
import io.kerf.api.observe.Monitor;
import io.kerf.api.rewrite.SQLRewriter;
import io.kerf.api.route.Forwarder;
import io.kerf.api.route.MemberListener;
import io.kerf.api.route.Remote;
import io.kerf.api.route.Roles;
import io.kerf.api.route.SQLRouter;
import io.kerf.api.route.Topology;
import io.kerf.api.run.ExecutionListener;
import io.kerf.api.schema.Catalog;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Takes a plugin's extensions, during {@link KerfPlugin#install}. */
public interface Registry {
    /** Adds a router, which is asked for each plan in the order of {@link SQLRouter#order}. */
    void addRouter(SQLRouter router);

    /** Adds a rewriter, which runs for each plan in the order of {@link SQLRewriter#order}. */
    void addRewriter(SQLRewriter rewriter);

    /** Adds a merger, which is asked for each plan of a query over several shards, until one accepts. */
    void addMerger(ResultMerger merger);

    /** Adds a checker, which runs for each plan before the rewriters. */
    void addChecker(StatementChecker checker);

    /** Adds a listener, which hears each statement that goes to a database. */
    void addListener(ExecutionListener listener);

    /** Adds an inspector, which runs only for {@code kerf check}, on the thread that asks for it. */
    void addInspector(Inspector inspector);

    /** Adds a listener, which hears of commits and failures on the members of groups. */
    void addMemberListener(MemberListener listener);

    /** Says from moment to moment who is primary in a group that the plugin has declared. */
    void setRoles(String group, Roles roles);

    /** The sources with the groups of all plugins. It may be kept, and any thread may ask it. */
    Topology topology();

    /**
     * Declares a remote, which Kerf pools and watches. It is no part of the logical database: no table lies there.
     *
     * @param connection has the keys of an entry of {@code dataSources}. Ask for any keys of your own first
     */
    Remote addRemote(String name, Setting connection) throws KerfException;

    /** Forwarders are asked in the order in which they were added. */
    void addForwarder(Forwarder forwarder);

    /** Chooses the source for statements that name no table. It is the first one unless a plugin says otherwise. */
    void setDefaultSource(String source);

    /** Closes the resource when Kerf is closed, before the sources are, or after a RELOAD when nothing uses it any more. The last one is closed first, on the thread that closes Kerf or on one of Kerf's own. It must stop the plugin's threads. */
    void onClose(AutoCloseable resource);

    /** New instances of the providers of a service, from every plugin and the application. This is how plugins extend each other. */
    <T> List<T> extensions(Class<T> service);

    /** Finds a class that the configuration names, in any plugin or in the application. */
    Optional<Class<?>> findClass(String name);

    /** For use after start-up. While planning, use the catalog that comes with the statement. */
    Catalog catalog();

    /** The statistics, pools and health of the logical database, for use after start-up. */
    Monitor monitor();

    /**
     * State that this plugin shares with its installations before and after a RELOAD, which may run at the same time. It
     * must be safe for many threads, and made only of classes of the JDK, lest it keep the plugin's classes loaded.
     */
    <T> T kept(String key, Class<T> type, Supplier<? extends T> initial);

    /** As {@link #kept}, but one for all the logical databases of a proxy. Two embedded Kerfs share nothing. */
    <T> T shared(String key, Class<T> type, Supplier<? extends T> initial);

    /** False where Kerf is started for one task, such as {@code kerf check}. The proxy may be running beside it, so open no port. */
    boolean isService();
}
