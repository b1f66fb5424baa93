# Subject ids, which are matched between tables as text.

# A number has the same text whether it is stored as a double, an integer, a factor or a string. factor() and
# as.character() write 100000 as "1e+05", so that notation is read as a number. Other text, such as "007", is unchanged.
format_ids <- function(id) {
  if (is.numeric(id) && !inherits(id, "integer64")) return(format_numbers(as.double(unclass(id))))
  text <- as.character(id)
  is_scientific <- grepl("^-?[1-9]([.][0-9]*[1-9])?e[+-][0-9]{2}$", text, perl = TRUE)
  replace(text, is_scientific, format_numbers(as.double(text[is_scientific])))
}

# 15 significant digits, or 17 if those are needed to tell a number from its neighbours.
format_numbers <- function(values) {
  distinct <- unique(values[!is.na(values)]) + 0 # Adding 0 turns -0 into 0.
  text <- sprintf("%.15g", distinct)
  needs_all_digits <- as.double(text) != distinct | abs(distinct) >= 1e15
  text[needs_all_digits] <- sprintf("%.17g", distinct[needs_all_digits])
  text[match(values, distinct)]
}

ids_in <- function(design, data, what) {
  if (is.null(design$id)) return(rownames(data))
  require_columns(data, design$id, what)
  for (row in which(is.na(data[[design$id]]))) fail(design$id, " is missing in row ", rownames(data)[row], " of ", what)
  format_ids(data[[design$id]])
}

# A prediction ignores the visits of other subjects, so the number 7 would lose the visits of "007" without an error.
require_same_id_format <- function(design, subjects, visits, table_name) {
  if (is.numeric(subjects[[design$id]]) == is.numeric(visits[[design$id]])) return(invisible())
  id <- unique(ids_in(design, subjects, "subjects"))
  visit_id <- unique(ids_in(design, visits, "visits"))
  unmatched <- setdiff(id, visit_id)
  candidates <- setdiff(visit_id, id)
  matches <- suppressWarnings(match(as.double(unmatched), as.double(candidates), incomparables = NA))
  for (index in which(!is.na(matches))) {
    fail(design$id, " is ", dQuote(unmatched[index], FALSE), " in subjects but ",
         dQuote(candidates[matches[index]], FALSE), " in ", table_name, "; give both columns the same type")
  }
}
