import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
from django.utils.functional import lazy

from facestudy.home import BUCKET, DATABASE, FILES, HOME, PHOTO_SETS, STUDIES, read_secret_key  # noqa: F401

PACKAGE = Path(__file__).resolve().parent
# A wheel carries the templates, styles and translations inside this package.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

# The address at which raters reach the server, when that is not this machine's own.
PUBLIC_URL = os.environ.get("FACESTUDY_URL", "").rstrip("/")
if PUBLIC_URL and "://" not in PUBLIC_URL:
    PUBLIC_URL = f"https://{PUBLIC_URL}"

DEBUG = False
SECRET_KEY = lazy(read_secret_key, str)()
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]", *filter(None, [urlsplit(PUBLIC_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_URL.startswith("https://")
SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc or None
SECURE_HSTS_SECONDS = 30 * 24 * 3600 * SECURE_SSL_REDIRECT
# They ask for HSTS on subdomains and in browsers' lists, which is for the domain's owner to decide.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.humanize",
    "rest_framework",
    "drf_spectacular",
    "protection",
    "evaluation",
    "studies",
]
MIDDLEWARE = [
    "studies.middleware.answer_health",
    "django.middleware.security.SecurityMiddleware",
    "studies.middleware.protect_pages",
    "studies.middleware.skip_sessions",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
ROOT_URLCONF = "facestudy.urls"
ASGI_APPLICATION = "facestudy.asgi.application"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": DATABASE,
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
            # FULL: an acknowledged answer outlives a power cut. Erased answers are overwritten.
            "init_command": (
                "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
            ),
        },
    }
}
if url := os.environ.get("DATABASE_URL"):
    DATABASES["default"] = dj_database_url.parse(url, conn_max_age=None, conn_health_checks=True)
    # A machine that loses power frees its locks within a minute.
    keepalive = "-c tcp_keepalives_idle=30 -c tcp_keepalives_interval=10 -c tcp_keepalives_count=3"
    patience = {"connect_timeout": 5, "keepalives_idle": 30, "options": keepalive}
    DATABASES["default"]["OPTIONS"] = patience | DATABASES["default"].get("OPTIONS", {})
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
# Rate limits count here, so that no address is ever written to disk.
CACHES: dict[str, Any] = {
    "default": {
        "BACKEND": "django.core.cache.backends.locmem.LocMemCache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}
if REDIS_URL := os.environ.get("REDIS_URL", ""):
    quickly = {"socket_connect_timeout": 0.3, "socket_timeout": 0.3, "retry": None}
    CACHES["shared"] = {
        "BACKEND": "django.core.cache.backends.redis.RedisCache",
        "LOCATION": REDIS_URL,
        "KEY_PREFIX": "facestudy",
        "OPTIONS": quickly,
    }
    # Not the default layer, to which every socket would be tied even while Redis is down.
    CHANNEL_LAYERS = {
        "news": {
            "BACKEND": "channels_redis.pubsub.RedisPubSubChannelLayer",
            "CONFIG": {"hosts": [{"address": REDIS_URL, "socket_connect_timeout": 1}]},
        }
    }
MEDIA_ROOT = STUDIES
FILE_UPLOAD_TEMP_DIR = PHOTO_SETS  # The system's own may be small, or in memory.
DATA_UPLOAD_MAX_MEMORY_SIZE = 1_000_000
DATA_UPLOAD_MAX_NUMBER_FIELDS = 5000  # The form of a study with 50 conditions.

STATIC_URL = "/static/"
STATIC_ROOT = ASSETS / "static"
WHITENOISE_MAX_AGE = 0

LOGIN_URL = "home"
LOGIN_REDIRECT_URL = LOGOUT_REDIRECT_URL = "home"
PASSWORD_RESET_TIMEOUT = 24 * 3600  # also the life of a sign-in link
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("MinimumLength", "CommonPassword")
]

LANGUAGE_CODE = "en"
LOCALE_PATHS = [HOME / "locale"]
TIME_ZONE = "UTC"

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["studies.rating.parser.BoundedJSONParser"],
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "UNICODE_JSON": False,  # An error may quote half a surrogate pair, which UTF-8 cannot hold.
    "DEFAULT_THROTTLE_RATES": {"user": "1200/minute"},
}
SPECTACULAR_SETTINGS = {
    "TITLE": "facestudy",
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "SERVE_AUTHENTICATION": [],
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {"StudyStatus": "studies.models.Study.Status"},
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"private": {"()": "facestudy.logs.Formatter"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "private"}},
    "root": {"handlers": ["stderr"], "level": "ERROR"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "facestudy": {"level": "WARNING"}},
}
