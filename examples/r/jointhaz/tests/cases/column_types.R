# A column of new data has the meaning that it had in the fitted data, or is refused.
predict_rows <- function(object, subjects, ...) predict(object, subjects, ..., landmark = 3, times = 8)$estimate
fit_events <- function(formula, subjects, ...) joint_model(formula, subjects = subjects, ...)
by_age <- fit_events(Surv(years, status == 2) ~ age, patients)
expected <- predict_rows(by_age, patients[2, ])

# Durations, dates and times.
convert_units <- function(data, name, units) replace(data, name, list(`units<-`(data[[name]], units)))
dated <- transform(patients, age = as.difftime(365.25 * age, units = "days"),
                   born = as.Date("2000-01-01") - 365.25 * age)
for (formula in c(Surv(years, status == 2) ~ age, Surv(years, status == 2) ~ as.numeric(age))) {
  near(predict_rows(fit_events(formula, dated), convert_units(dated[2, ], "age", "weeks")), expected, 1e-6)
  refused(predict_rows(fit_events(formula, dated), patients[2, ]), "age must be difftime as in the fitted data")
}
refused(predict_rows(by_age, dated[2, ]), "age must be numeric as in the fitted data, got difftime in days")
by_birth <- fit_events(Surv(years, status == 2) ~ as.numeric(born), dated)
near(predict_rows(by_birth, dated[2, ]), expected, 1e-6)
refused(predict_rows(by_birth, transform(dated[2, ], born = as.POSIXct(born))), "born must be Date")

# The difference of two times chooses its units from the smallest value: here minutes, but hours for the second row.
timed <- transform(patients, arrived = as.POSIXct("2000-01-01", tz = "UTC"))
timed$treated <- timed$arrived + 120 * timed$age
near(predict_rows(fit_events(Surv(years, status == 2) ~ as.numeric(treated - arrived), timed), timed[2, ]),
     expected, 1e-6)

in_days <- transform(patients, years = as.difftime(years, units = "days"))
by_duration <- fit_events(Surv(years, status == 2) ~ age, in_days)
near(score_predictions(by_duration, 2, 6, subjects = convert_units(in_days, "years", "hours"))$estimate,
     score_predictions(by_age, 2, 6)$estimate, 1e-8)
refused(fit_events(Surv(as.difftime(0 * age + 1, units = "hours"), years, status == 2) ~ age, in_days, id = "id"),
        "hours and days")
refused(predict_rows(fit, patients[2, ], transform(visits, year = as.difftime(year, units = "days"))),
        "year must be numeric")

# Factors in another order, as text, or with other levels.
staged <- transform(patients, stage = factor(stage))
by_stage <- fit_events(Surv(years, status == 2) ~ as.integer(stage) + sex, staged)
for (stage in list(3, "3", factor(3), factor(3, 4:1))) {
  near(predict_rows(by_stage, data.frame(id = 1, stage, sex = "f")), predict_rows(by_stage, staged[2, ]), 1e-12)
}
refused(predict_rows(by_stage, data.frame(id = 1, stage = 3, sex = "F")),
        "sex has the level \"F\", but the fitted levels are m, f (row 1 of subjects)")
refused(predict_rows(fit, data.frame(id = "A", drug = "yes")), "got \"yes\" (row 1 of subjects, id A)")

in_matrix <- `$<-`(patients, "x", cbind(a = patients$age, b = patients$stage))
refused(predict_rows(fit_events(Surv(years, status == 2) ~ x, in_matrix), `$<-`(patients, "x", in_matrix$x[, 2:1])),
        "x must have the columns a, b in that order")

# The status. Alone, a child whose rows are all censored has only the code 1.
infections <- transform(cgd, one_two = status + 1)
predict_infections <- function(formula, rows = subset(infections, id == 3)) {
  predict(fit_events(formula, infections, id = "id", frailty = TRUE), rows, window = 200, type = "events")$estimate
}
near(predict_infections(Surv(tstart, tstop, one_two) ~ treat), predict_infections(Surv(tstart, tstop, status) ~ treat),
     1e-10)
near(predict_infections(Surv(tstart, tstop, event = status + 1) ~ treat),
     predict_infections(Surv(tstart, tstop, status == 1) ~ treat), 1e-10)
first_child <- subset(infections, id == 1)
refused(predict_infections(Surv(tstart, tstop, status) ~ treat, transform(first_child, status = status + 1)),
        "status must be 0 for censoring or 1 for an event as in the fitted data, got 2 (row 1 of subjects, id 1)")
refused(predict_infections(Surv(tstart, tstop, one_two) ~ treat, transform(first_child, one_two = status)), "got 0")
refused(predict_infections(Surv(tstart, tstop, one_two) ~ treat, transform(first_child, one_two = TRUE)), "got logical")

# The order of the causes, in a factor, in text and in a Surv column.
score_deaths <- function(object, ...) score_predictions(object, 2, 6, cause = "death", ...)$estimate
competing <- fit_events(Surv(years, outcome) ~ age, patients)
for (levels in list(c("censored", "transplant", "death"), c("death", "transplant", "censored"))) {
  near(score_deaths(competing, subjects = transform(patients, outcome = factor(outcome, levels))),
       score_deaths(competing), 1e-10)
}
as_text <- transform(patients, outcome = as.character(outcome))
near(score_deaths(competing, subjects = as_text), score_deaths(competing), 1e-10)
uncensored <- subset(as_text, outcome != "censored")
for (formula in c(Surv(years, factor(outcome)) ~ age, Surv(years, outcome, type = "mstate") ~ age)) {
  near(score_deaths(fit_events(formula, as_text), subjects = uncensored),
       score_deaths(competing, subjects = subset(patients, outcome != "censored")), 1e-8)
}
add_response <- function(levels) `$<-`(patients, "response", Surv(patients$years, factor(patients$outcome, levels)))
near(score_deaths(fit_events(response ~ age, add_response(c("censored", "death", "transplant"))),
                  subjects = add_response(c("censored", "transplant", "death"))), score_deaths(competing), 1e-10)

# An ordinal level that never occurs keeps its number.
graded <- transform(merge(visits, pbc[c("id", "year", "stage")]), number = c(1, 2, 4, 5)[stage])
graded <- transform(graded, stage = NULL, grade = ordered(letters[number], letters[1:5]))
predict_grade <- function(object, history = graded) predict_rows(object, patients[2, ], history, type = "response")
by_grade <- fit_pbc(markers = grade ~ year + (1 | id), family = "ordinal", seen = graded)
near(predict_grade(by_grade),
     predict_grade(fit_pbc(markers = number ~ year + (1 | id), family = "ordinal", seen = graded)), 1e-10)
near(predict_grade(by_grade, transform(graded, grade = as.character(grade))), predict_grade(by_grade), 1e-12)
refused(predict_grade(by_grade, transform(graded, grade = "c")), "grade has the level \"c\"")

# SPSS's user-missing values, in the form that haven gives them.
declare_missing <- function(values, ...) {
  structure(values, ..., class = c("haven_labelled_spss", "haven_labelled", "vctrs_vctr", "double"))
}
with_codes <- transform(visits, bili = replace(bili, 1:50, c(-9, 999)))
with_codes$bili <- declare_missing(with_codes$bili, na_values = -9, na_range = c(900, Inf))
with_gaps <- transform(visits, bili = replace(bili, 1:50, NA))
near(logLik(fit_pbc(seen = with_codes)), logLik(fit_pbc(seen = with_gaps)), 1e-10)
all_at_risk <- subset(patients, years > 3)
near(predict_rows(fit, all_at_risk, with_codes), predict_rows(fit, all_at_risk, with_gaps), 1e-12)
near(predict_rows(fit_pbc(seen = with_codes), all_at_risk, transform(visits, bili = replace(bili, 1:50, 999))),
     predict_rows(fit_pbc(seen = with_gaps), all_at_risk, with_gaps), 1e-10)
unknown_age <- patients
unknown_age$age <- declare_missing(replace(patients$age, 1:2, 99), na_values = 99)
refused(fit_events(Surv(years, status == 2) ~ age, unknown_age), "2 subjects lack age")
near(logLik(suppressWarnings(fit_events(Surv(years, status == 2) ~ age, unknown_age))),
     logLik(survreg(Surv(years, status == 2) ~ age, patients[-(1:2), ])), 1e-6)
label_drug <- function(labels) `$<-`(patients, "drug", structure(patients$drug, labels = labels))
refused(predict_rows(fit_events(death, label_drug(c(placebo = 0, active = 1))), label_drug(c(placebo = 1, active = 0))),
        "drug codes \"placebo\" as 1, but the fitted data as 0")

# Ids of any two types. factor() and as.character() write 100000 as 1e+05.
conversions <- list(function(id) 1e5 * id, function(id) 100000L * id, function(id) factor(1e5 * id),
                    function(id) as.character(1e5 * id), function(id) as.character(100000L * id))
convert_ids <- function(data, convert) transform(data, id = convert(id))
for (of_subjects in conversions) {
  for (of_visits in conversions) {
    near(predict_rows(fit, convert_ids(patients[1:2, ], of_subjects), convert_ids(visits, of_visits)),
         predict_rows(fit, patients[1:2, ], visits), 1e-12)
  }
  near(logLik(fit_pbc(people = convert_ids(patients, of_subjects), seen = convert_ids(visits, conversions[[3]]))),
       logLik(fit), 1e-8)
}
near(logLik(fit_pbc(people = convert_ids(patients, function(id) id / 10),
                    seen = convert_ids(visits, function(id) factor(id / 10)))), logLik(fit), 1e-8)
refused(predict_rows(fit, patients[c(7, 100), ], convert_ids(visits, function(id) sprintf("%03d", id))),
        "id is \"7\" in subjects but \"007\" in visits")

# Strata whose labels would be the same if they were joined by commas.
sites <- transform(patients, p = ifelse(drug == 1, "a,b", "a"), q = ifelse(drug == 1, "c", "b,c"))
by_site <- fit_events(Surv(years, status == 2) ~ strata(p, q), sites)
by_drug <- fit_events(Surv(years, status == 2) ~ strata(drug), sites)
near(logLik(by_site), logLik(survreg(Surv(years, status == 2) ~ drug + strata(drug), sites)), 1e-6)
near(predict_rows(unserialize(serialize(by_site, NULL)), sites[4:5, ]), predict_rows(by_drug, sites[4:5, ]), 1e-6)
