"""A script keeps its path wherever it is deployed, and no address or path gives away a secret or a user."""

import pytest

from hang_assets.stacks.identity import function_name, redact
from hang_assets.stacks.identity.paths import script_path, source_path
from hang_assets.stacks.rules import load_rules

PATHS = {
    "lib/cart.js": [
        "lib/cart.js",
        "/srv/shop/lib/cart.js",
        "/srv/shop/current/lib/cart.js",
        "/srv/shop/green/lib/cart.js",
        "/srv/shop/releases/20260401093000/lib/cart.js",
        "/srv/shop/releases/aurora/lib/cart.js",
        "/data/deploy/9f2c41d/lib/cart.js",
        "/data/shop-1.12.0-rc.1/lib/cart.js",
        "/data/2026-04-01T09-30/lib/cart.js",
        "/nix/store/0c1xkzq9-shop/lib/cart.js",
        "/app/lib/cart.js",
        "/var/task/lib/cart.js",
        "/usr/src/app/lib/cart.js",
        "/home/~/work/shop/shop/lib/cart.js",
        "/home/~/code/shop/lib/cart.js",
        "/tmp/anything/at/all/lib/cart.js",
        "/Applications/Shop.app/Contents/Resources/app.asar/lib/cart.js",
        "C:\\Program Files (x86)\\Shop\\lib\\cart.js",
        "file:///C:/My%20Shop/lib/cart.js",
        "https://shop.example/lib/cart.js",
        "http://localhost:5173/lib/cart.js",
        "https://cdn.example/shop/4f9a1c7e/lib/cart.3f9a1c7e.js",
        "webpack://shop/./lib/cart.js",
        "../../lib/cart.js",
    ],
    "main.js": ["/tmp/ci/base/main.js", "/tmp/ci/head/main.js", "/srv/shop/main.js", "https://shop.example/main.js"],
    "billing/lib/index.js": ["/srv/shop/billing/lib/index.js", "/opt/shop/releases/7/billing/lib/index.js"],
    "api/v1.1/orders.js": ["/srv/shop/api/v1.1/orders.js"],
    "orders/views.py": ["/tmp/checkout/orders/views.py", "/app/orders/views.py"],
    "assets/index.js": [
        f"https://a.example/assets/index-{tag}.js" for tag in ("B3xk9QaZ", "C-8uYw1e", "5QMZ2XKD", "_dqwrtyK")
    ],
    "assets/user-settings.js": ["https://a.example/assets/user-settings.js"],
    "lib/use-myWidget.js": ["/app/lib/use-myWidget.js"],
    "lib/api-v2-users.js": ["/app/lib/api-v2-users.js"],
    "static/js/453.chunk.js": ["https://a.example/static/js/453.b04d62f8.chunk.js"],
    "_nuxt/chunk.js": ["https://a.example/_nuxt/B3xk9QaZ.js"],
    "node_modules/ajv/dist/core.js": [
        "/srv/shop/releases/9f2c41d/node_modules/ajv/dist/core.js",
        "/app/node_modules/.pnpm/ajv@8.12.0/node_modules/ajv/dist/core.js",
        "/app/.yarn/cache/ajv-npm-8.12.0-3bf6e30741.zip/node_modules/ajv/dist/core.js",
        "/app/node_modules/fastify/node_modules/ajv/dist/core.js",
        "https://cdn.example/npm/ajv@8.12.0/dist/core.js",
    ],
    "site-packages/yaml/parser.py": [
        "/app/.venv/lib/python3.12/site-packages/yaml/parser.py",
        "/usr/lib/python3/dist-packages/yaml/parser.py",
    ],
    "python:json/decoder.py": ["/usr/lib/python3.11/json/decoder.py", "C:\\Python312\\Lib\\json\\decoder.py"],
    "gems/rack-test/lib/rack.rb": [
        "/usr/local/bundle/gems/rack-test-2.1.0/lib/rack.rb",
        "/app/vendor/bundle/ruby/3.3.0/bundler/gems/rack-test-0123456789ab/lib/rack.rb",
        "/home/~/.rvm/gems/ruby-3.3.0/gems/rack-test-2.2.0/lib/rack.rb",
    ],
    "ruby:set.rb": ["/usr/local/lib/ruby/3.3.0/set.rb"],
    "crates/serde_json/src/de.rs": ["/home/~/.cargo/registry/src/index-6f17d22b/serde_json-1.0.114/src/de.rs"],
    "pkg/mod/code.example/lib/pq/conn.go": ["/root/go/pkg/mod/code.example/lib/pq@v1.10.9/conn.go"],
    "node:fs": ["node:fs"],
    "fs.js": ["/app/fs.js"],
}


@pytest.mark.parametrize(("path", "locations"), PATHS.items(), ids=PATHS)
def test_a_script_has_one_path(path, locations):
    locations = [path, *locations]
    assert {location: script_path(location) for location in locations} == dict.fromkeys(locations, path)


def test_a_file_under_an_unknown_folder_keeps_all_that_could_find_it_in_a_repository():
    assert source_path("/data/shop/rank/top.go") == "/data/shop/rank/top.go"


@pytest.mark.parametrize(
    ("frame", "name"),
    [
        ("get total /srv/My Shop/lib/cart.js:12", "get total lib/cart.js"),
        ("GET /carts/:id /app/routes.js:12", "GET /carts/:id routes.js"),
        ("start /app/bin/www:3", "start bin/www"),
        ("draw/< (https://shop.example/app/(home)/page.js?v=2:12:7)", "draw/< (app/(home)/page.js)"),
        ("https://me:pw@shop.example/a.js?token=1:12", "a.js"),
        ("parse (/home/ada/shop/rows.py:41)", "parse (rows.py)"),
        ("block in stamp - /srv/shop/lib/report.rb:42", "block in stamp - lib/report.rb"),
        ("JS:*price /srv/shop/lib/basket.js:12:21", "price lib/basket.js"),
        ("JS:^ file:///srv/shop/lib/basket.js:12:21", "(anonymous) lib/basket.js"),
        ("py::Rows.parse:/app/shop/rows.py", "Rows.parse shop/rows.py"),
        ("Store.save store/db.py", "Store.save store/db.py"),
        ("readFileSync node:fs:441", "readFileSync node:fs"),
        ("chrome://browser/content/tabs.js:12", "chrome://browser/content/tabs.js"),
        ("Run<(lambda at /home/ada/a.cc:12:3)>()", "Run"),
        ("operator/(int)", "operator/"),
    ],
)
def test_each_spelling_of_a_script_frame(frame, name):
    assert function_name(frame, load_rules("profiles")) == name


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("f https://user:password@host/a.js?token=abc#top:12:3", "f https://host/a.js:12:3"),
        ("f (https://token@host/a.js?a=(b)&c=d:12)", "f (https://host/a.js:12)"),
        ("postgres://app:pa/ss#?@db:5432/shop?sslkey=k failed", "postgres://db:5432/shop failed"),
        ("https://me@shop.example:p@ss@host/a.js", "https://host/a.js"),
        ("redis://:secret@cache/0", "redis://cache/0"),
        ("https://host?token=abc", "https://host"),
        ("https://host/cart;jsessionid=A1B2", "https://host/cart"),
        ("GET /search?q=private&page=2 took long", "GET /search took long"),
        ("about:reader?url=https://host/private", "about:reader"),
        ("f /home/ada/shop/a.js:3", "f /home/~/shop/a.js:3"),
        ("file:///Users/ada.l/a.js", "file:///Users/~/a.js"),
        ("HOME=/home/ada", "HOME=/home/~"),
        ("/a:/var/home/ada/bin", "/a:/var/home/~/bin"),
        ("/mnt/c/Users/Ada Lovelace/a.js", "/mnt/c/Users/~/a.js"),
        ("C:\\Users\\Ada Lovelace\\AppData\\a.dll", "C:\\Users\\~\\AppData\\a.dll"),
        ("file:///c%3A/users/Ada%20L/a.js", "file:///c%3A/users/~/a.js"),
        ("\\\\wsl$\\Debian\\home\\ada\\a.js", "\\\\wsl$\\Debian\\home\\~\\a.js"),
        ("http://localhost/@fs/home/ada/a.js", "http://localhost/@fs/home/~/a.js"),
        ("webpack:///../../home/ada/a.js", "webpack:///../../home/~/a.js"),
        ("/open/%2Fhome%2Fada%2Fa.txt", "/open/%2Fhome%2F~%2Fa.txt"),
        ("~ada/a.js", "~/a.js"),
    ],
)
def test_what_is_private_goes(text, left):
    assert redact(text) == redact(left) == left


@pytest.mark.parametrize(
    "text",
    [
        "view src/home/cards/view.js:3",
        "https://shop.example:8080/home/news/a.js",
        "https://cdn.example:8080/ajv@8.1.0/core.js",
        "#tally C:\\C#\\tools\\pack.js",
        "?Run@Task@@QEAAXXZ",
        "Task::~Task()",
        "valid? - lib/user.rb:3",
    ],
)
def test_the_rest_stays(text):
    assert redact(text) == text
