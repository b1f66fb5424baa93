# Rewrites an expression so that whatever it derives from the fitted data as a whole is a constant: I(age - mean(age))
# becomes I(age - 50.02). A result is only a candidate, which the caller must verify.

max_call_depth <- 4 # Of user-defined functions within each other.

# Their arguments are not evaluated once, in the caller's frame.
opaque_calls <- c("function", "~", "quote", "substitute", "for", "while", "repeat", "::", ":::")

# `columns` is a list. `call_depth` is how many levels of user-defined functions are rewritten too. A summary with
# `subject_count` elements, such as tapply(y, id, mean), says nothing of new subjects, and so is not made a constant.
rewrite_expression <- function(expression, columns, scope, call_depth, subject_count = 0) {
  doubled <- lapply(columns, function(column) select_rows(column, rep(seq_len(NROW(column)), 2)))
  frames <- lapply(list(columns, doubled), create_frame, scope)
  rewrite_node(expression, frames, list(call_depth = call_depth, subject_count = subject_count))
}

# The environment in which eval() would evaluate an expression, given these columns.
create_frame <- function(columns, scope) eval(quote(base::environment()), columns, scope)

# NULL after an error. Assignments do not reach `frame`.
try_evaluate <- function(code, frame) {
  tryCatch(suppressMessages(suppressWarnings(eval(code, new.env(parent = frame)))), error = function(error) NULL)
}

# `frames` bind the columns of the data, and of the data with each row twice. A value that has the same size in both is
# a summary or a constant; one that has an element for each row doubles.
rewrite_node <- function(node, frames, limits) {
  if (!is.call(node) || call_name(node) %in% opaque_calls) return(node)
  if (call_name(node) == "{") return(rewrite_block(node, frames, limits))
  if (call_name(node) %in% c("<-", "=")) return(replace(node, 3, list(rewrite_node(node[[3]], frames, limits))))
  value <- try_evaluate(node, frames[[1]])
  if (is.null(value) || is.language(value)) return(node)
  doubled_size <- NROW(try_evaluate(node, frames[[2]]))
  is_summary <- NROW(value) == doubled_size && !NROW(value) %in% c(0, limits$subject_count)
  if (is_summary && !any(all.names(node) %in% c("<-", "=", "return"))) return(snapshot_value(value))

  definition <- if (is.name(node[[1]])) get0(call_name(node), frames[[1]], mode = "function")
                else try_evaluate(node[[1]], frames[[1]])
  rewritten <- fix_parameters(node, definition, value, frames[[1]])
  for (index in which(vapply(as.list(rewritten), is.call, NA))) {
    rewritten[index] <- list(rewrite_node(rewritten[[index]], frames, limits))
  }
  if (limits$call_depth > 0 && is_user_function(definition)) {
    rewritten[[1]] <- rewrite_function(definition, node, frames, limits)
  }
  # In rep(0, length(id)) the summary is a size, and must follow the data.
  if (NROW(try_evaluate(rewritten, frames[[2]])) != doubled_size) rewritten <- node
  if (!is.factor(value) && !inherits(value, "difftime")) return(rewritten)
  call_internal("conform_column", rewritten, select_rows(value, 0), shown(node))
}

rewrite_block <- function(block, frames, limits) {
  frames <- lapply(frames, function(frame) new.env(parent = frame))
  for (index in seq_along(block)[-1]) {
    statement <- block[[index]]
    block[index] <- list(rewrite_node(statement, frames, limits))
    for (frame in frames) try_evaluate(call("eval", call("quote", statement), frame), baseenv())
  }
  block
}

# A copy of a user-defined function, with its body rewritten for the arguments of `node`.
rewrite_function <- function(definition, node, frames, limits) {
  limits$call_depth <- limits$call_depth - 1
  node[[1]] <- `body<-`(definition, environment(definition), quote(base::environment()))
  body(definition) <- rewrite_node(body(definition), lapply(frames, eval, expr = node), limits)
  snapshot_value(definition)
}

# Saved fits hold these calls, so the functions that they name must keep their names and arguments.
call_internal <- function(name, ...) as.call(list(call(":::", quote(jointhaz), as.name(name)), ...))

# Adds the arguments that a function would otherwise choose from the data: knots, centres, breaks, levels and codes.
fix_parameters <- function(node, definition, value, frame) {
  if (typeof(definition) != "closure") return(node)
  matched <- tryCatch(match.call(definition, node, envir = frame), error = function(error) node)
  if (identical(definition, survival::Surv)) return(fix_status_coding(matched, value, frame))
  if (identical(definition, base::cut)) return(fix_breaks(match.call(base::cut.default, node, envir = frame), frame))
  if (identical(definition, base::factor) || identical(definition, base::ordered)) {
    return(fix_levels(match.call(base::factor, node, envir = frame), frame))
  }
  # The methods of makepredictcall() recognise a function by its name, without a namespace.
  if (!is.language(node[[1]])) return(node)
  matched[[1]] <- as.name(call_name(node))
  fixed <- tryCatch(stats::makepredictcall(value, matched), error = function(error) matched)
  if (identical(fixed, matched)) node else replace(fixed, 1, list(node[[1]]))
}

# For a number of intervals, cut() divides the range evenly and widens it by 0.1% at each end.
fix_breaks <- function(node, frame) {
  interval_count <- try_evaluate(node$breaks, frame)
  x <- try_evaluate(node$x, frame)
  if (!is.numeric(x) || length(interval_count) != 1) return(node)
  limits <- range(x, na.rm = TRUE)
  breaks <- seq(limits[1], limits[2], length.out = as.integer(interval_count + 1))
  node$breaks <- replace(breaks, c(1, length(breaks)), limits + c(-1, 1) * diff(limits) / 1000)
  node
}

# Without `levels`, factor() gives its labels to the values that occur.
fix_levels <- function(node, frame) {
  if (!is.null(node[["labels"]]) && is.null(node[["levels"]])) {
    node$levels <- levels(try_evaluate(node[names(node) != "labels"], frame))
  }
  node
}

# Surv() reads a numeric status as 1/2 if it has a 2, and as 0/1 otherwise.
fix_status_coding <- function(node, value, frame) {
  argument <- if (is.null(node[["event"]])) "time2" else "event"
  status <- try_evaluate(node[[argument]], frame)
  if (is.null(status) || attr(value, "type") == "interval") return(node)
  if (!is.null(attr(value, "states"))) {
    if (!is.factor(status)) node[[argument]] <- as.call(list(quote(base::as.factor), node[[argument]]))
  } else if (is.numeric(status)) {
    codes <- if (any(unclass(status) == 2, na.rm = TRUE)) 1:2 else 0:1
    node[[argument]] <- call_internal("decode_status", node[[argument]], codes, shown(node[[argument]]))
  }
  node
}

# `codes` are those of censoring and of an event.
decode_status <- function(status, codes, label) {
  status <- as.vector(unclass(status))
  for (index in which(!status %in% codes & !is.na(status))) {
    fail_at(index, label, " must be ", codes[1], " for censoring or ", codes[2],
            " for an event as in the fitted data, got ", status[index])
  }
  status == codes[2]
}
