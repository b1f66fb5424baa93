# One process runs every file, since loading the survival package takes longer than most of them do.
library(jointhaz)
options(warn = 2)

pbc <- transform(pbcseq, year = day / 365.25, years = futime / 365.25, drug = trt,
                 outcome = factor(status, c(0, 2, 1), c("censored", "death", "transplant")))
patients <- pbc[!duplicated(pbc$id), c("id", "years", "status", "outcome", "drug", "age", "sex", "stage")]
set.seed(1)
visits <- pbc[sample(nrow(pbc)), c("id", "year", "bili", "albumin", "chol", "hepato", "edema", "platelet")]

death <- Surv(years, status == 2) ~ drug
line <- log(bili) ~ year + (year | id)
fit_pbc <- function(event = death, markers = line, ..., people = patients, seen = visits) {
  joint_model(event, markers, subjects = people, visits = seen, time = "year", ...)
}
fit <- fit_pbc()

near <- function(got, expected, tolerance) {
  miss <- max(abs(as.numeric(unlist(got)) - as.numeric(unlist(expected))))
  if (length(got) != length(expected) || !isTRUE(miss <= tolerance)) {
    stop(deparse1(substitute(got)), " is off by ", miss)
  }
}

refused <- function(call, words) {
  message <- tryCatch({
    call
    "no error"
  }, error = conditionMessage)
  if (!grepl(words, message, fixed = TRUE)) stop("expected \"", words, "\", got: ", message)
}

for (file in list.files("cases", full.names = TRUE)) {
  source(file, local = new.env(), echo = TRUE, max.deparse.length = 100)
}
