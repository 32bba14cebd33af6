//! The settings of the REST API.

use kconv::Setting;

pub(crate) const LISTENERS: Setting = Setting::list(
    "listeners",
    "Where the REST API listens, as http://HOST:PORT or https://HOST:PORT; unset, 127.0.0.1:8083.",
);
pub(crate) const ADMIN_LISTENERS: Setting = Setting::list(
    "admin.listeners",
    "Where the routes under `/admin` are served in place of `listeners`; empty turns them off.",
);
pub(crate) const HOST: Setting = Setting::text(
    "rest.host.name",
    "The address to listen on, if `listeners` is unset.",
)
.with_default("127.0.0.1");
pub(crate) const PORT: Setting = Setting::integer(
    "rest.port",
    "The port to listen on, if `listeners` is unset.",
)
.between(0, 65_535)
.with_default("8083");
pub(crate) const ADVERTISED_HOST: Setting = Setting::text(
    "rest.advertised.host.name",
    "The host in this worker's `worker_id`.",
);
pub(crate) const ADVERTISED_PORT: Setting = Setting::integer(
    "rest.advertised.port",
    "The port in this worker's `worker_id`.",
)
.between(1, 65_535);
pub(crate) const USERS: Setting = Setting::text(
    "rest.basic.auth.file",
    "A file of USER=PASSWORD lines, one of which every request must give.",
);
pub(crate) const ALLOW_ANONYMOUS: Setting = Setting::boolean(
    "rest.allow.anonymous",
    "Serve other machines even if no password or certificate is required. The image turns it off.",
)
.with_default("true");
pub(crate) const MASK_SECRETS: Setting = Setting::boolean(
    "rest.mask.secrets",
    "Hide secrets in replies. Turn it off for tools that compare or restore what they read.",
)
.with_default("true");
pub(crate) const EXTENSIONS: Setting = Setting::list(
    "rest.extension.classes",
    "Only Java's BasicAuthSecurityRestExtension, which needs `rest.basic.auth.file`.",
);
pub(crate) const MAX_BODY: Setting = Setting::integer(
    "rest.max.body.bytes",
    "The largest body that a request may have.",
)
.between(1, i32::MAX as i64)
.with_default("1048576");
pub(crate) const HTTPS: Setting = Setting::text(
    "listeners.https.*",
    "The `ssl.*` settings of https listeners; if there are none, those without a prefix count.",
)
.secret();
pub(crate) const ADMIN_HTTPS: Setting =
    Setting::text("admin.listeners.https.*", "The same for `admin.listeners`.").secret();
pub(crate) const ORIGINS: Setting = Setting::list(
    "access.control.allow.origin",
    "The origins of the web pages that may call the API, or `*`.",
);
pub(crate) const METHODS: Setting = Setting::list(
    "access.control.allow.methods",
    "The methods that those pages may use.",
)
.with_default("GET,POST,HEAD");
pub(crate) const RESPONSE_HEADERS: Setting = Setting::list(
    "response.http.headers.config",
    "Replies get no headers of your choice.",
)
.ignored();
pub(crate) const TOPIC_RESET: Setting = Setting::boolean(
    "topic.tracking.allow.reset",
    "Let requests clear the list of topics that a connector has used.",
)
.with_default("true");

pub(crate) const ALL: &[Setting] = &[
    LISTENERS,
    ADMIN_LISTENERS,
    HOST,
    PORT,
    ADVERTISED_HOST,
    ADVERTISED_PORT,
    USERS,
    ALLOW_ANONYMOUS,
    MASK_SECRETS,
    EXTENSIONS,
    MAX_BODY,
    HTTPS,
    ADMIN_HTTPS,
    ORIGINS,
    METHODS,
    RESPONSE_HEADERS,
    TOPIC_RESET,
];
