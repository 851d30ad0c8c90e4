local pk = require "profkit"

describe("names", function()
  it("keep the library of an address when they are shortened", function()
    local name = "[libsqlite3.so.0.8.6+0xab050]"
    local short = pk.names.short_names({ name })[name]
    assert.equal(name, short)
    assert.matches("^%[libsql.*ab050%]$", pk.names.fit(name, short, 20))
  end)

  it("are simplified", function()
    for name, short in pairs {
      ["std::vector<int, std::allocator<int> >::push_back(int const&)"] = "std::vector::push_back",
      ["void std::sort<Foo*, bool (*)(int)>(Foo*, Foo*) [clone .isra.0]"] = "std::sort",
      ["Pass<(Axis)1>::operator()(Cell&) const"] = "Pass::operator()",
      ["std::ostream& geo::operator<< <int>(std::ostream&, int)"] = "geo::operator<<",
      ["Ptr<T>::operator->() const"] = "Ptr::operator->",
      ["operator new(unsigned long)"] = "operator new",
      ["(anonymous namespace)::clamp(int)"] = "(anonymous)::clamp",
      ["name[abi:cxx11]::get() const"] = "name::get",
      ["run(int) const::{lambda(Cell&)#2}::operator()(Cell&) const"] = "run::{lambda#2}::operator()",
      ["blur_row(int*, int)"] = "blur_row",
      ["<alloc::vec::Vec<T,A> as core::ops::drop::Drop>::drop::h0123456789abcdef"] = "alloc::vec::Vec::drop",
      ["core::ptr::drop_in_place::<Foo>"] = "core::ptr::drop_in_place",
      ["java.util.HashMap.get(java.lang.Object)"] = "HashMap.get",
      ["java/util/HashMap$Node.hash_[j]"] = "HashMap$Node.hash_[j]",
      ["Lio/netty/Channel;::read"] = "Channel.read",
      ["github.com/acme/store/cache.(*Lru[...]).Get"] = "cache.(*Lru).Get",
    } do
      assert.equal(short, pk.names.simplify(name))
    end
  end)

  it("of other kinds are left alone", function()
    for _, name in ipairs {
      "<module>",
      "(below main)",
      "[unknown]",
      "main (app.py:3)",
      "<built-in method time.sleep>",
      "strings.Fields",
      "main.(*Index).Add",
      "App\\Router->add",
      "a::b<",
      "php::strlen",
      "",
    } do
      assert.equal(name, pk.names.simplify(name))
      assert.is_nil(pk.names.enclosing(name))
    end
  end)

  it("of closures give the function around them", function()
    for name, outer in pairs {
      ["[] in [] in A>>b"] = "A>>b",
      ["block in b"] = "b",
      ["block (2 levels) in Foo#bar"] = "Foo#bar",
      ["main.(*T).Run.func1"] = "main.(*T).Run",
      ["main.run.func1.2"] = "main.run",
      ["main.run.gowrap1"] = "main.run",
      ["app::run::{{closure}}::{{closure}}"] = "app::run",
      ["app::run::{closure#0}"] = "app::run",
      ["bank:-b/1-fun-0-/2"] = "bank:b/1",
      ["-b/1-fun-0-"] = "b/1",
      ["bank:-qsort/1-lc$^0/1-1-/2"] = "bank:qsort/1",
      ["f(int)::{lambda(int)#1}::operator()(int) const"] = "f(int)",
      ["f()::$_0::operator()() const"] = "f()",
      ["f()::'lambda'(int)::operator()(int) const"] = "f()",
      ["com.acme.A.lambda$b$0"] = "com.acme.A.b",
      ["A.lambda$new$1"] = "A.<init>",
    } do
      assert.equal(outer, pk.names.enclosing(name))
    end
    assert.is_nil(
      pk.names.enclosing "std::_Function_handler<void (), main::{lambda()#1}>::_M_invoke"
    )
    assert.is_nil(pk.names.enclosing "main.func1")
  end)

  it("give their scopes", function()
    for name, scopes in pairs {
      ["std::vector<a::b>::size() const"] = { "std", "vector" },
      ["main.(*Index).Add"] = { "main", "Index" },
      ["App\\Router->add"] = { "App", "Router" },
      ["lists:seq/2"] = { "lists" },
      ["java/util/HashMap.get"] = { "java", "util", "HashMap" },
      ["Parser>>next"] = { "Parser" },
      ["load (main.py:4)"] = {},
    } do
      assert.same(scopes, pk.names.scopes(name))
    end
  end)
end)
