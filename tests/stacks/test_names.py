"""One function keeps one name from build to build, and two functions never share one."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hang_assets.pipeline.daily.processing.profiles import process_profiles
from hang_assets.stacks.columns import NONE
from hang_assets.stacks.identity import function_name
from hang_assets.stacks.naming import hotspot_name
from hang_assets.stacks.profile import Frame, Profile, Sample
from hang_assets.stacks.rules import load_rules
from tests.support.identities import RULES, call, named_stacks, processed

CASES = json.loads((Path(__file__).parents[1] / "fixtures/names.json").read_text())
# See the test of namesakes below.
KEPT_CASES = [case for case in CASES if "Two classes of one file" not in case["why"]]


def stack_of(frame, caller):
    is_anonymous = isinstance(frame, dict) and not frame["functionName"]
    return [call(caller, frame["url"]), frame] if is_anonymous else [frame]


@pytest.mark.parametrize("case", KEPT_CASES, ids=lambda case: f"{case['language']}: {case['why']}")
def test_cases(case):
    if "same" in case:
        stacks = [stack for frame in case["same"] for stack in named_stacks(stack_of(frame, "setUp"))]
    else:
        stacks = named_stacks(*(stack_of(frame, f"setUp{n}") for n, frame in enumerate(case["different"])))
    names = {stack[-1] for stack in stacks}
    assert len(names) == (1 if "same" in case else len(case["different"])), names
    assert all(case.get("readable", "") in name for name in names), names


def test_namesakes_in_one_file_share_a_name_so_that_neither_looks_fixed_when_the_other_is_not_sampled():
    first, second = (call("paint", "file:///srv/shop/lib/widgets.js", line) for line in (10, 75))
    assert named_stacks([first], [second]) == named_stacks([second]) * 2 == [["paint lib/widgets.js"]] * 2
    assert processed([first], [second]).functions.lines.to_pylist() == [10, 75]


SPELLINGS = {
    # C and C++
    "a::B::Run": ["a::B::Run(size_t) const", "void a::B::Run<int>(void (*)(int))", "a::B::Run(int) (.cold.1)"],
    "Set::Add": ["Set<int, Less<int> >::Add(int const&)", "Set<long>::Add(const long&) [clone .cold]"],
    "{anonymous}::Go": ["(anonymous namespace)::Go()", "`anonymous namespace'::Go(void)"],
    "F::{lambda}::operator()": ["F()::$_3::operator()() const", "F::<lambda_1>::operator()(void)"],
    "V::operator<": ["V::operator<(V const&)", "bool V<int>::operator<(const V&) const"],
    "grow": ["grow.constprop.0.isra.0", "grow.lto_priv.0", "grow.llvm.4417", "grow.part.0.cold"],
    "depot`grow": ["depot`grow+0x1c"],
    "depot+0x11cd": [],
    # Objective-C and Swift
    "-[NSView draw:]": [],
    "__19-[Cart add:]_block_invoke": ["__19-[Cart add:]_block_invoke_2", "__19-[Cart add:]_block_invoke.41"],
    "Shop.Cart.total": ["Shop.Cart.total() -> Swift.Int", "specialized Shop.Cart.total() async throws -> (Int, Int)"],
    "Cart.add(_:to:)": ["merged Cart.add(_:to:)", "partial apply for Cart.add(_:to:)", "@objc Cart.add(_:to:)"],
    "closure in Cart.add(_:)": ["closure #1 in Cart.add(_:)", "closure #2 (Swift.Int) -> () in Cart.add(_:)"],
    # Rust
    "<shop::Crate as shop::Weigh>::grams": [
        "<shop::Crate<u32> as shop::Weigh>::grams(&self)",
        "_$LT$shop..Crate$LT$T$GT$$u20$as$u20$shop..Weigh$GT$::grams::h3f9a1c7e5b2d8046",
        "<shop[1f2e3d4c5b6a7988]::Crate<u8> as shop[1f2e3d4c5b6a7988]::Weigh>::grams",
    ],
    "<shop::Id as core::convert::From<u32>>::from": [],
    "<shop::Crate>::new": ["<shop::Crate<u8>>::new"],
    "shop::parse": ["shop::parse::<u8>", "shop::parse::h3f9a1c7e5b2d8046.llvm.77", "shop::parse<T>(&str)"],
    "shop::push::{{closure}}": ["shop::push::{closure#1}"],
    "shop::<impl shop::Weigh for u8>::grams": ["shop::<impl shop::Weigh for u8>::grams::h3f9a1c7e5b2d8046"],
    # The JVM
    "com.shop.Cart.add": [
        "com.shop.Cart.add(Item, int)",
        "com.shop.Cart.add(Lcom/shop/Item;[I)Lcom/shop/Cart;",
        "java.lang.String com.shop.Cart.add(int)",
        "com.shop.Cart.add:41_[1]",
    ],
    "com.shop.Cart.<init>": ["com.shop.Cart.<init>(I)V"],
    "com.shop.Cart.add(Cart.java)": ["com.shop.Cart.add(Cart.java:41)"],
    "Feed{lambda}.run": [
        "Feed$$Lambda$14+0x0000000800c0a218.1831932724.run",
        "Feed$$Lambda/0x00007f2c.run",
        "Feed$$Lambda$3/1831932724.run",
    ],
    "Feed.lambda$load": ["Feed.lambda$load$3"],
    "FeedKt.load$lambda": ["FeedKt.load$lambda$3$2", "FeedKt.load$lambda-0"],
    "Feed$$ExternalSyntheticLambda.run": ["Feed$$ExternalSyntheticLambda12.run"],
    "Feed$.$anonfun$load": ["Feed$.$anonfun$load$2"],
    "shop.feed$load$fn.invoke": ["shop.feed$load$fn__4417.invoke"],
    "Order$HibernateProxy.getId": ["Order$HibernateProxy$x7Kq2Lm9.getId"],
    "Billing$$SpringCGLIB.charge": ["Billing$$SpringCGLIB$$0.charge"],
    "jdk.proxy.$Proxy.find": ["jdk.proxy2.$Proxy41.find"],
    "java.lang.invoke.LambdaForm$MH.invoke": ["java.lang.invoke.LambdaForm$MH/0x0000000800c0a218.invoke"],
    # Go
    "shop/pool.(*Box[...]).Take": ["shop/pool.(*Box[go.shape.[]map[string]int]).Take"],
    "runtime.memmove": ["runtime.memmove.abi0"],
    "_cgo_Cfunc_crc": ["_cgo_0123456789ab_Cfunc_crc"],
    # C#
    "Shop!Shop.Cart.Add": ["Shop!Shop.Cart.Add(class System.String,int32)"],
    "Shop!Shop.Cart+<>c__DisplayClass.<Add>b__": ["Shop!Shop.Cart+<>c__DisplayClass4_0.<Add>b__1(int32)"],
    "Shop!Shop.Cart.<Add>g__Check": ["Shop!Shop.Cart.<Add>g__Check|7_0()"],
    "Shop!Shop.Pool`1.Take": ["Shop!Shop.Pool`1[System.__Canon].Take()"],
    "Shop.Cart::Add": [
        f"instance void [Shop] Shop.Cart::Add(int32)[{tier}]" for tier in ("QuickJitted", "OptimizedTier1")
    ],
    # Scripts
    "save modules/A.sys.mjs": ["save modules/A.sys.mjs:12", "save modules/A.sys.mjs:340:7"],
    "price lib/basket.js": ["LazyCompile:*price lib/basket.js:12", "~price lib/basket.js:12:3_[j]"],
    "Cart.<locals>.<lambda> (shop/cart.py)": ["Cart.<locals>.<lambda> (shop/cart.py:7)"],
    "Shop::Money#<": [],
    "Shop::Money#<=>": [],
    "#<Class>#build": ["#<Class:0x00007f9a1c7e5b2d>#build"],
    "_app_views_carts_show_html_erb - show.html.erb": ["_app_views_carts_show_html_erb___4417_9120 - show.html.erb:3"],
}


@pytest.mark.parametrize(("name", "spellings"), SPELLINGS.items(), ids=SPELLINGS)
def test_a_name_survives_another_spelling(name, spellings):
    assert {spelling: hotspot_name(spelling) for spelling in [name, *spellings]} == dict.fromkeys(
        [name, *spellings], name
    )


@given(
    st.lists(
        st.sampled_from([*"<>()[]{}:/\\.$#@?~ ", "a", "1", "::", ".js", "https://", "/home/", " from "]), min_size=1
    )
)
def test_any_text_gets_a_name(pieces):
    assert function_name("".join(pieces), RULES)


def test_an_anonymous_function_is_named_by_the_nearest_caller_that_is_ours():
    own, anonymous = call("register", "file:///app/setup.js"), call("", "file:///app/routes.js", 9)
    built_in = call("forEach", "") | {"scriptId": "0"}
    callers = [
        [own],
        [own, built_in, call("", "file:///app/routes.js", 3)],
        [own, call("emit", "node:events")],
        [own, call("handle", "file:///app/node_modules/express/layer.js")],
        [],
    ]
    names = [stack[-1] for stack in named_stacks(*([*stack, anonymous] for stack in callers))]
    assert names == ["(anonymous) routes.js from register"] * 2 + ["(anonymous) routes.js"] * 3
    assert named_stacks(["load (a.py:1)", "<genexpr> (a.py:2)"]) == [["load (a.py)", "<genexpr> (a.py) from load"]]


def test_a_script_or_the_kernel_tells_namesakes_apart_where_the_format_keeps_them_beside_the_name():
    frames = [
        Frame("reload", file="/app/prices.py", line=3),
        Frame("reload", file="/app/rates.py"),
        Frame("reload", "[kernel.kallsyms]"),
        Frame("reload", "shop", "/home/ada/shop/src/reload.c", 9),
    ]
    profile = process_profiles([Profile("any", "samples", "samples", [Sample((frame,), 1) for frame in frames])], RULES)
    assert [
        tuple(row.values()) for row in profile.functions.to_table().select(["name", "file", "line"]).to_pylist()
    ] == [
        ("reload", "src/reload.c", 9),
        ("reload prices.py:3", "prices.py", 3),
        ("reload rates.py", "rates.py", None),
        ("reload_[k]", None, None),
    ]


def test_a_users_rewrites_come_first(tmp_path):
    (tmp_path / "rules.toml").write_text(
        "extends = 'profiles'\n[[names.rewrite]]\nmatch = ' /mnt/(\\w+)/slot\\w/'\nreplace = ' \\1/'\n"
        "[[names.rewrite]]\nmatch = '.*gone.*'\n"
    )
    rules = load_rules(os.fspath(tmp_path / "rules.toml"))
    stacks = named_stacks(["pay /mnt/shop/slotA/billing/index.js:3", "all gone"], rules=rules)
    assert stacks == [["pay shop/billing/index.js", "all gone"]]


@pytest.mark.parametrize(
    ("own", "noise"),
    [
        ("shop/runtime.Start", ["sync.(*Mutex).Lock", "encoding/json.Marshal", "runtime.mallocgc", "io.Copy.func1"]),
        ("io.netty.Channel.write", ["java.util.HashMap.get", "Feed$$Lambda$1/0x1f.run", "itable stub"]),
        ("net/sf/Cache.get", ["java/lang/String.equals_[j]", "do_syscall_64_[k]"]),
        (
            call("serve", "file:///app/util.js"),
            [call("op", url) for url in ("ext:deno_web/02_timers.js", "fs.js", "internal/fs/utils.js")],
        ),
        ("__str__ (shop/json/codec.py:3)", ["loads (json/__init__.py:346)", "_load (<frozen importlib._bootstrap>:1)"]),
        ("save store/db.py", ["match re/__init__.py", "run subprocess.py", "(garbage collection)"]),
        ("load /app/queue_worker.py:3", ["decode /usr/lib/python3.12/json/decoder.py:337"]),
        (
            "total - /app/cart.rb:3",
            ["each [c function] - (unknown)", "add - /usr/lib/ruby/3.3.0/set.rb:5", "Array#map"],
        ),
        ("Shop!Shop.Cart.Add()", ["System.Private.CoreLib!System.String.Concat()", "UNMANAGED_CODE_TIME"]),
        ("<shop::Id as core::fmt::Display>::fmt", ["<&T as core::fmt::Display>::fmt", "core::fmt::write"]),
        ("compile /app/node_modules/ajv/core.js:3", ["Module._load node:internal/modules/cjs/loader:1031"]),
    ],
)
def test_the_frames_say_what_is_noise(own, noise):
    profile = processed([own, *noise])
    is_meaningful = RULES.noise_classes(profile.functions)[profile.signatures.values] == NONE
    assert is_meaningful.tolist() == [True] + [False] * len(noise)


def test_dependencies_are_known_and_a_rule_for_a_folder_finds_it_at_the_start_of_a_path(tmp_path):
    stack = ["a /app/vendors.js:1", "b /app/node_modules/ajv/x.js:1", "c (/v/lib/python3.12/site-packages/y/z.py:1)"]
    functions = processed(stack).functions
    assert RULES.dependencies.matches(functions).tolist() == [False, True, True]
    (tmp_path / "rules.toml").write_text("extends = 'node'\nnoise.package.contains = ['/node_modules/']")
    assert (load_rules(os.fspath(tmp_path / "rules.toml")).noise_classes(functions) != NONE).tolist() == [
        False,
        True,
        False,
    ]
