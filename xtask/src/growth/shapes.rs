//! The shapes that make compilers quadratic, as templates.
//!
//! Text between `«` and `»` is repeated. In it, `{i}` counts from 0, `{j}` is `{i}` plus one, and
//! `{r}` visits the same numbers as `{i}` in a scattered order. `{n}` is the count.

pub struct Shape {
    pub name: &'static str,
    /// The body of `i32 @f(i32 %x0, ptr %p0)`, after its first label, `entry`.
    body: &'static str,
    /// What else the module holds.
    rest: &'static str,
}

const fn shape(name: &'static str, body: &'static str) -> Shape {
    Shape { name, body, rest: "" }
}

const DECLARATIONS: &str = "
    declare i32 @g(i32)
    declare i32 @variadic(i32, ...)
    declare void @escape(ptr)
    declare i32 @__gxx_personality_v0(...)
    declare void @llvm.lifetime.start.p0(ptr)
    declare void @llvm.lifetime.end.p0(ptr)
    declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)";

impl Shape {
    pub fn module(&self, count: usize) -> String {
        let Self { body, rest, .. } = self;
        let template = format!(
            "define i32 @f(i32 %x0, ptr %p0) personality ptr @__gxx_personality_v0 {{\n\
             entry:\n{body}\n}}\n{rest}\n{DECLARATIONS}\n"
        );
        let mut text = String::new();
        for (at, piece) in template.replace("{n}", &count.to_string()).split(['«', '»']).enumerate()
        {
            for i in 0..if at % 2 == 0 { 1 } else { count } {
                let [i, j, r] = [i, i + 1, i * 7919 % count].map(|number| number.to_string());
                text += &piece.replace("{i}", &i).replace("{j}", &j).replace("{r}", &r);
            }
        }
        text
    }
}

pub const ALL: &[Shape] = &[
    shape(
        "values across calls",
        "«%x{j} = call i32 @g(i32 %x{i})
         »%s0 = add i32 %x0, 1
         «%s{j} = xor i32 %s{i}, %x{r}
         »ret i32 %s{n}",
    ),
    shape(
        "a variable in each case",
        "«%v{i} = alloca i32
         »switch i32 %x0, label %end [«i32 {i}, label %c{i} »]
         «c{i}: %t{i} = call i32 @g(i32 {i})
         store i32 %t{i}, ptr %v{i}
         %z{i} = icmp eq i32 %t{i}, 0
         br i1 %z{i}, label %end, label %u{i}
         u{i}: %l{i} = load i32, ptr %v{i}
         call i32 @g(i32 %l{i})
         br label %end
         »end: ret i32 0",
    ),
    shape(
        "one test again and again",
        "%on = icmp ne i32 %x0, 0
         br label %t0
         t0: %a0 = add i32 %x0, 1
         br label %r0
         «r{i}: br i1 %on, label %c{i}, label %t{j}
         c{i}: %g{i} = call i32 @g(i32 {i})
         br label %t{j}
         t{j}: %a{j} = phi i32 [0, %r{i}], [%g{i}, %c{i}]
         br label %r{j}
         »r{n}: «call i32 @g(i32 %a{j})
         »ret i32 0",
    ),
    shape(
        "long argument list",
        "«%x{j} = mul i32 %x{i}, %x0
         »%r = call i32 (i32, ...) @variadic(i32 0«, i32 %x{r}»)
         ret i32 %r",
    ),
    shape(
        "one landing pad",
        "br label %b0
         «b{i}: %x{j} = invoke i32 @g(i32 %x{i}) to label %b{j} unwind label %pad
         »b{n}: %last = invoke i32 @g(i32 %x{n}) to label %done unwind label %pad
         done: ret i32 %last
         pad: %r = phi i32 «[%x{i}, %b{i}], »[0, %b{n}]
         %e = landingpad { ptr, i32 } catch ptr null
         ret i32 %r",
    ),
    shape(
        "chain of clean-ups",
        "br label %b0
         «b{i}: %x{j} = invoke i32 @g(i32 %x{i}) to label %b{j} unwind label %pad{i}
         pad{i}: %e{i} = landingpad { ptr, i32 } cleanup
         br label %clean{j}
         clean{j}: call i32 @g(i32 %x{i})
         br label %clean{i}
         »b{n}: ret i32 %x{n}
         clean0: ret i32 0",
    ),
    shape(
        "sparse switch",
        "switch i32 %x0, label %done [« i32 {r}001, label %b{i}» ]
         «b{i}: %v{i} = mul i32 %x0, {r}
         br label %done
         »done: %r = phi i32 «[%v{i}, %b{i}], »[0, %entry]
         ret i32 %r",
    ),
    shape(
        "cases that fall through",
        "switch i32 %x0, label %b{n} [« i32 {i}, label %b{i}» ]
         «b{i}: store volatile i32 {r}, ptr %p0
         br label %b{j}
         »b{n}: ret i32 0",
    ),
    shape(
        "computed goto",
        "br label %next
         next: %to = load volatile ptr, ptr %p0
         indirectbr ptr %to, [«label %b{i}, »label %done]
         «b{i}: store volatile ptr blockaddress(@f, %b{r}), ptr %p0
         br label %next
         »done: ret i32 0",
    ),
    shape(
        "ring of phis",
        "br label %loop
         loop: «%v{j} = phi i32 [{i}, %entry], [%v{i}, %loop]
         »%v0 = phi i32 [%x0, %entry], [%v{n}, %loop]
         %more = icmp ne i32 %v0, 1
         br i1 %more, label %loop, label %done
         done: ret i32 %v1",
    ),
    shape(
        "phis that swap",
        "br label %loop
        loop: «%a{i} = phi i32 [{i}, %entry], [%b{i}, %loop]
        %b{i} = phi i32 [%x0, %entry], [%a{i}, %loop]
        »«store volatile i32 %a{r}, ptr %p0
        »%more = icmp ne i32 %a0, 1
        br i1 %more, label %loop, label %done
        done: ret i32 0",
    ),
    Shape {
        name: "calls times clauses",
        body: "br label %b0
        «b{i}: %x{j} = invoke i32 @g(i32 %x{i}) to label %b{j} unwind label %pad
        »b{n}: ret i32 %x{n}
        pad: %e = landingpad { ptr, i32 }« catch ptr @type{i}»
        ret i32 0",
        rest: "«@type{i} = external constant ptr\n»",
    },
    Shape {
        name: "table of labels",
        body: "%at = getelementptr ptr, ptr @labels, i32 %x0
        %to = load ptr, ptr %at
        indirectbr ptr %to, [«label %b{i}, »label %b{n}]
        «b{i}: store volatile i32 {r}, ptr %p0
        br label %b{j}
        »b{n}: ret i32 0",
        rest: "@labels = constant { «ptr, »i32 } { «ptr blockaddress(@f, %b{r}), »i32 0 }",
    },
    shape(
        "labels with no jump",
        "br label %b0
        «b{i}: store volatile ptr blockaddress(@f, %b{r}), ptr %p0
        br label %b{j}
        »b{n}: ret i32 0",
    ),
    shape(
        "irreducible tangle",
        "br label %b0
         «b{i}: %v{i} = load volatile i32, ptr %p0
         %c{i} = icmp ult i32 %v{i}, %x0
         br i1 %c{i}, label %b{r}, label %b{j}
         »b{n}: ret i32 %x0",
    ),
    shape(
        "many latches",
        "br label %head
         head: %v = phi i32 «[%v{i}, %b{i}], »[0, %entry]
         br label %b0
         «b{i}: %v{i} = add i32 %v, {r}
         %c{i} = icmp ult i32 %v{i}, %x0
         br i1 %c{i}, label %head, label %b{j}
         »b{n}: ret i32 %v",
    ),
    shape(
        "row of loops",
        "br label %b0
         «b{i}: br label %loop{i}
         loop{i}: %i{i} = phi i32 [0, %b{i}], [%next{i}, %loop{i}]
         %at{i} = getelementptr i32, ptr %p0, i32 %i{i}
         store i32 {r}, ptr %at{i}
         %next{i} = add nuw nsw i32 %i{i}, 1
         %more{i} = icmp ne i32 %next{i}, %x0
         br i1 %more{i}, label %loop{i}, label %b{j}
         »b{n}: ret i32 0",
    ),
    shape(
        "arrays in one loop",
        "«%slot{i} = getelementptr ptr, ptr %p0, i32 {i}
         %base{i} = load ptr, ptr %slot{i}
         »br label %loop
         loop: %i = phi i32 [0, %entry], [%next, %loop]
         «%at{i} = getelementptr [3 x i32], ptr %base{i}, i32 %i
         store i32 %x0, ptr %at{i}
         »%next = add nuw nsw i32 %i, 1
         %more = icmp ne i32 %next, %x0
         br i1 %more, label %loop, label %done
         done: ret i32 0",
    ),
    shape(
        "short lifetimes",
        "«%a{i} = alloca [8 x i32]
         »br label %b0
         «b{i}: call void @llvm.lifetime.start.p0(ptr %a{i})
         call void @escape(ptr %a{i})
         call void @llvm.lifetime.end.p0(ptr %a{i})
         %c{i} = icmp eq i32 %x0, {i}
         br i1 %c{i}, label %b{n}, label %b{j}
         »b{n}: ret i32 0",
    ),
    shape(
        "nested lifetimes",
        "«%a{i} = alloca [8 x i32]
         »«call void @llvm.lifetime.start.p0(ptr %a{i})
         call void @escape(ptr %a{i})
         »«call void @llvm.lifetime.end.p0(ptr %a{r})
         »ret i32 0",
    ),
    shape(
        "chain of selects",
        "«%c{i} = icmp slt i32 %x{i}, {r}
         %x{j} = select i1 %c{i}, i32 {i}, i32 %x{i}
         »ret i32 %x{n}",
    ),
    shape(
        "one long condition",
        "%all0 = icmp ne ptr %p0, null
         «%c{i} = icmp ne i32 %x0, {r}
         %all{j} = select i1 %all{i}, i1 %c{i}, i1 false
         »br i1 %all{n}, label %yes, label %no
         yes: ret i32 1
         no: %r = call i32 @g(i32 0)
         ret i32 %r",
    ),
    shape(
        "chain of addresses",
        "«%p{j} = getelementptr i8, ptr %p{i}, i32 12
         store i32 %x0, ptr %p{j}
         »ret i32 0",
    ),
    shape(
        "neighbouring stores",
        "«%at{i} = getelementptr i8, ptr %p0, i32 {i}
         store i8 7, ptr %at{i}
         »ret i32 0",
    ),
    shape(
        "small copies",
        "«%at{i} = getelementptr [24 x i8], ptr %p0, i32 {r}
         call void @llvm.memcpy.p0.p0.i32(ptr align 4 %at{i}, ptr align 4 %p0, i32 24, i1 false)
         »ret i32 0",
    ),
    shape(
        "equal tails",
        "br label %b0
         «b{i}: %c{i} = icmp eq i32 %x0, {r}
         br i1 %c{i}, label %out{i}, label %b{j}
         out{i}: call i32 @g(i32 {i})
         call void @escape(ptr %p0)
         ret i32 1
         »b{n}: ret i32 0",
    ),
    shape(
        "empty blocks",
        "br label %b0
         «b{i}: br label %b{j}
         »b{n}: ret i32 0",
    ),
    shape(
        "values used far down",
        "«%x{j} = mul i32 %x{i}, %x0
         »br label %b0
         «b{i}: %v{i} = load volatile i1, ptr %p0
         br i1 %v{i}, label %out{i}, label %b{j}
         out{i}: ret i32 %x{r}
         »b{n}: ret i32 0",
    ),
    shape(
        "wide integers",
        "%w0 = load i256, ptr %p0
         «%w{j} = add i256 %w{i}, %w0
         »store i256 %w{n}, ptr %p0
         ret i32 0",
    ),
    shape(
        "lanes",
        "%v0 = load <8 x i16>, ptr %p0
         %e = trunc i32 %x0 to i16
         «%t{i} = insertelement <8 x i16> %v{i}, i16 %e, i32 3
         %v{j} = shufflevector <8 x i16> %t{i}, <8 x i16> %v0, <8 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 9>
         »store <8 x i16> %v{n}, ptr %p0
         ret i32 0",
    ),
    shape(
        "inline assembly",
        r#"«%x{j} = call i32 asm sideeffect "1: subs $0, $1, #1\0Abne 1b\0Aldr $0, ={r}1", "=r,r,~{cc}"(i32 %x{i})
         »ret i32 %x{n}"#,
    ),
    Shape {
        name: "constants of assembly",
        body: "ret i32 0",
        rest: r#"«module asm ".equ constant{i}, {i}; .macro macro{i}; nop; .endm"
         »«define void @h{i}() {
           call void asm sideeffect "macro{r}; .pushsection .table; .word constant{r}; .popsection", ""()
           ret void
         }
         »"#,
    },
    Shape {
        name: "distances in assembly",
        body: "ret i32 0",
        rest: r#"«module asm "1: b 2f; .org 1b + 8; 2: add r0, r0, #(3f - 1b); 3: .uleb128 (3b - 1b) * 8; .p2align 2"
         »"#,
    },
    Shape {
        name: "addresses of globals",
        body: "«store volatile ptr @v{r}, ptr @v{i}
         »ret i32 0",
        rest: "«@v{i} = global ptr null\n»",
    },
    Shape {
        name: "sections and groups",
        body: "ret i32 0",
        rest: r#"«$f{i} = comdat any
         define linkonce_odr ptr @f{i}() comdat { ret ptr @v{r} }
         @v{i} = global ptr @f{r}, section ".data.v{i}"
         »"#,
    },
    Shape {
        name: "deep call graph",
        body: "%r = call i32 @h0(i32 %x0)
         ret i32 %r",
        rest: "«define internal i32 @h{i}(i32 %x) {
           %y = mul i32 %x, %x
           %z = call i32 @h{j}(i32 %y)
           %r = xor i32 %z, {i}
           ret i32 %r
         }
         »define internal i32 @h{n}(i32 %x) { ret i32 %x }",
    },
    Shape {
        name: "wide call graph",
        body: "«%x{j} = call i32 @h{r}(i32 %x{i}, ptr %p0)
         »ret i32 %x{n}",
        rest: "«define internal i32 @h{i}(i32 %x, ptr %p) {
           %slot = alloca i32
           store i32 %x, ptr %slot
           %c = icmp eq i32 %x, {i}
           br i1 %c, label %rare, label %done
         rare:
           call void @escape(ptr %slot)
           br label %done
         done:
           %r = load i32, ptr %slot
           ret i32 %r
         }
         »",
    },
    Shape {
        name: "exponential call graph",
        body: "%r = call i32 @h0(i32 %x0)
         ret i32 %r",
        rest: "«define internal i32 @h{i}(i32 %x) inlinehint {
           %y = call i32 @h{j}(i32 %x)
           %r = call i32 @h{j}(i32 %y)
           ret i32 %r
         }
         »define internal i32 @h{n}(i32 %x) { %r = mul i32 %x, %x
           ret i32 %r }",
    },
    Shape {
        name: "tangled call graph",
        body: "%r = call i32 @h0(i32 %x0)
         ret i32 %r",
        rest: "«define internal i32 @h{i}(i32 %x) {
           %y = call i32 @h{j}(i32 %x)
           %r = call i32 @h{r}(i32 %y)
           ret i32 %r
         }
         »define internal i32 @h{n}(i32 %x) { ret i32 %x }",
    },
    Shape {
        name: "aliases",
        body: "ret i32 0",
        rest: "@a0 = global i32 1
         «@a{j} = alias i32, ptr @a0
         »",
    },
];
