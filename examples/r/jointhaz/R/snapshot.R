# Copies of the variables and functions that an expression takes from its formula's environment.

# Returns a child of `scope` that binds the names in `code` to their current values. The names in `bound` are columns or
# arguments, and are not looked up as variables.
snapshot_scope <- function(code, scope, bound) fill_snapshot(create_snapshot(scope), code, bound, list())

# Variables, and functions in their parent: R lets a name stand for one of each.
create_snapshot <- function(scope) new.env(parent = new.env(parent = scope))

fill_snapshot <- function(snapshot, code, bound, callers) {
  functions <- parent.env(snapshot)
  scope <- parent.env(functions)
  for (name in all.names(code, unique = TRUE)) copy_binding(name, "function", scope, functions, callers)
  for (name in setdiff(all.vars(code), bound)) copy_binding(name, "any", scope, snapshot, callers)
  snapshot
}

copy_binding <- function(name, mode, scope, target, callers) {
  # The name may be a local variable of `code`, or a missing argument of the function that made the formula.
  if (!nzchar(name) || !exists(name, scope)) return()
  found <- tryCatch(list(get(name, scope, mode = mode)), error = function(error) NULL)
  if (is.null(found)) return()
  value <- found[[1]]
  if (is_package_function(value) && identical(get0(name, environment(value)), value)) {
    makeActiveBinding(name, create_package_getter(name, environment(value)), target)
  } else {
    assign(name, snapshot_value(value, callers), target)
  }
}

is_package_function <- function(value) typeof(value) == "closure" && isNamespace(environment(value))

is_user_function <- function(value) typeof(value) == "closure" && !isS4(value) && !is_package_function(value)

# A saved fit then refers to the installed version of a package's function, and holds no copy of its code.
create_package_getter <- function(name, namespace) as.function(list(call("get", name, namespace)), baseenv())

# `callers` has the functions and environments that are being copied, with their copies, so that recursion ends.
snapshot_value <- function(value, callers = list()) {
  if (is.list(value) && !is.object(value)) return(replace(value, TRUE, lapply(value, snapshot_value, callers)))
  is_plain_environment <- is.environment(value) && !is.object(value) && environmentName(value) == ""
  if (!is_user_function(value) && !is_plain_environment) return(value)
  for (caller in callers) {
    if (identical(caller$original, value)) return(caller$copy)
  }
  copy <- if (is_plain_environment) new.env(parent = value)
          else `environment<-`(value, create_snapshot(environment(value)))
  callers <- c(callers, list(list(original = value, copy = copy)))
  if (is_plain_environment) {
    for (name in names(value)) copy_binding(name, "any", value, copy, callers)
  } else {
    code <- as.call(c(quote(list), formals(value), body(value)))
    fill_snapshot(environment(copy), code, names(formals(value)), callers)
  }
  copy
}
