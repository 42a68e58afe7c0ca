@total = global i32 0

define i32 @add(i32 %amount) {
entry:
  %before = load i32, ptr @total
  %after = add i32 %before, %amount
  store i32 %after, ptr @total
  %doubled = shl i32 %after, 1
  ret i32 %doubled
}
