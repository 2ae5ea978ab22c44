include "dialects/tfrt/tfrt_base.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def TfrtTest_Dialect : Dialect {
  let name = "tfrt_test";
  let summary = "kernels for tests and benchmarks of the runtime";
  let description = [{
    Most have only the generic form. Below, `ch` is `!tfrt.chain`, `string` is
    `!tfrt.string`, `counter` is `!test.atomic.i32`, `resource` is
    `!tfrt.test.resource` and `pair` is `!my.coordinate`.

    | Kernel | Type | What it does |
    |---|---|---|
    | `tfrt_test.print_hello` | `(ch) -> ch` | prints `hello host executor!` |
    | `tfrt_test.print_string` | `(string, ch) -> ch` | prints `string = S` |
    | `tfrt_test.append_string` | `(string, string) -> string` | concatenates |
    | `tfrt_test.identity` | `(ch, T...) -> T...` | gives the operands after the chain |
    | `tfrt_test.multi_arg_result` | `(T...) -> T...` | gives its operands |
    | `tfrt_test.flat` | `() -> (string, i32, i32, f32)` | gives the leaves of `value = [[string, [i32, i32]], [f32]]` |
    | `tfrt_test.copy.with_delay.{i32,i64}` | `(T) -> T` | holds its thread for 1 to 10 ms |
    | `tfrt_test.async_add.i32` | `(i32, i32) -> i32` | adds in a task |
    | `tfrt_test.async_copy.i32` | `(i32) -> i32` | gives its operand from a task |
    | `tfrt_test.async_constant.i32` | `() -> i32` | gives the attribute `value` from a task |
    | `tfrt_test.usleep` | `(i32) -> ()` | sleeps on a blocking thread, and prints `Slept for N microseconds` |
    | `tfrt_test.blocking.usleep` | `(i32) -> ch` | the same, with a chain |
    | `tfrt_test.fail` | `() -> T...` | fails with `something bad happened` |
    | `tfrt_test.partial_fail` | `() -> (i32, i32)` | gives 1 and that error |
    | `tfrt_test.report_error_async` | `() -> i32` | fails in a task, with `something bad happened asynchronously` |
    | `tfrt_test.report_error_{concrete,indirect}_async` | `(i32) -> i32` | the same, but gives 0 for 0 |
    | `tfrt_test.cancel` | `(ch) -> (i32, ch)` | cancels the request, and gives 0 |
    | `tfrt_test.atomic.create.i32` | `() -> counter` | gives a counter at 0 |
    | `tfrt_test.atomic.inc.i32` | `(counter, ch) -> ch` | adds 1 |
    | `tfrt_test.atomic.add.i32` | `(counter, i32, ch) -> ch` | adds a number |
    | `tfrt_test.atomic.get.i32` | `(counter, ch) -> (i32, ch)` | reads the counter |
    | `tfrt_test.allocate_resource` | `(ch) -> (resource, ch)` | prints `Allocated TestResource`, and `Destroyed TestResource` when the resource ends |
    | `tfrt_test.deallocate_resource` | `(resource, ch) -> ch` | ends the resource, and prints `tfrt_test.deallocate_resource done` |
    | `tfrt_tutorial.create_coordinate` | `(i32, i32) -> pair` | makes a pair |
    | `tfrt_tutorial.print_coordinate` | `(pair, ch) -> ch` | prints `(2, 4)` |

    These are for functions marked `tfrt.native`:

    | Function | Type | What it does |
    |---|---|---|
    | `native_sink` | `(T...) -> ()` | nothing |
    | `native_async_sink` | `(T...) -> ch` | gives a chain from a task |
    | `native_add`, `native_async_add` | `(i32, i32) -> i32` | adds, at once or in a task |
    | `native_error` | `() -> i32` | gives the error `something bad happened`, with no diagnostic |
  }];
  let cppNamespace = "::befrt::tfrt_test";
  let dependentDialects = ["::befrt::tfrt::TfrtDialect"];
}

class Test_Op<string mnemonic, list<Trait> traits = []> : Op<TfrtTest_Dialect, mnemonic, traits>;

def Test_DoAsyncOp : Test_Op<"do.async", [IsolatedFromAbove]> {
  let summary = "runs a region as a task";
  let description = [{
    ```mlir
    %sum = tfrt_test.do.async %x : (i32) -> (i32) {
      %doubled = tfrt.add.i32 %x, %x
      tfrt.return %doubled : i32
    }
    ```
  }];
  let arguments = (ins Variadic<AnyType>:$inputs);
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $inputs attr-dict-with-keyword `:` custom<Signature>(type($inputs), type($outputs))
    custom<Body>($region, ref($inputs), ref(type($inputs)))
  }];
  let hasRegionVerifier = 1;
}

def Test_BenchmarkOp : Test_Op<"benchmark", [IsolatedFromAbove]> {
  let summary = "times a region";
  let description = [{
    Runs the region, which returns one value, until either limit is reached, and
    prints lines `BM:NAME:KEY: VALUE`. `num_warmup_runs` is 1 unless it is given.

    ```mlir
    %done = tfrt_test.benchmark "add"(%x : i32) duration_secs = 1, max_count = 100 {
      %doubled = tfrt.add.i32 %x, %x
      tfrt.return %doubled : i32
    }
    ```
  }];
  let arguments = (ins
    Variadic<AnyType>:$inputs,
    StrAttr:$name,
    ConfinedAttr<I32Attr, [IntNonNegative]>:$duration_secs,
    ConfinedAttr<I32Attr, [IntNonNegative]>:$max_count,
    DefaultValuedAttr<ConfinedAttr<I32Attr, [IntNonNegative]>, "1">:$num_warmup_runs);
  let results = (outs Tfrt_ChainType:$done);
  let regions = (region SizedRegion<1>:$region);
  let hasCustomAssemblyFormat = 1;
  let hasRegionVerifier = 1;
}

class Test_Count3Op<string suffix, Type type> : Test_Op<"count3." # suffix, [Pure]> {
  let summary = "gives the three integers that follow its operand";
  let description = [{ Example: `%a, %b, %c = tfrt_test.count3.i32 %x` }];
  let arguments = (ins type:$value);
  let results = (outs type:$plus_one, type:$plus_two, type:$plus_three);
  let assemblyFormat = "operands attr-dict";
}

def Test_Count3I32Op : Test_Count3Op<"i32", I32>;
def Test_Count3I64Op : Test_Count3Op<"i64", I64>;

def Test_GetStringOp : Test_Op<"get_string", [Pure]> {
  let summary = "gives a constant string";
  let description = [{ Example: `%text = tfrt_test.get_string {value = "hello"}` }];
  let arguments = (ins StrAttr:$value);
  let results = (outs Tfrt_StringType:$result);
  let assemblyFormat = "attr-dict";
}
