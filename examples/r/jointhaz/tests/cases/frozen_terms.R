# A term is evaluated in new data as it was in the fitted data. The expected prediction is that of a fit to a column
# that was computed beforehand.
selected <- c(2, 5, 14)
predict_selected <- function(object, subjects = patients, history = visits, rows = selected, ...) {
  predict(object, subjects[rows, ], history, landmark = 3, times = 8, ...)$estimate
}
create_event_formula <- function(term, scope = parent.frame()) {
  as.formula(bquote(Surv(years, status == 2) ~ .(term)), scope)
}
check_frozen_term <- function(term, scope = parent.frame()) {
  precomputed <- patients
  precomputed$x <- eval(term, patients, scope)
  expected <- predict_selected(joint_model(Surv(years, status == 2) ~ x, subjects = precomputed), precomputed, NULL)
  object <- joint_model(create_event_formula(term, scope), subjects = patients)
  near(predict_selected(object), expected, 1e-8)
  near(vapply(selected, function(row) predict_selected(object, rows = row), 0), expected, 1e-8)
  near(predict_selected(unserialize(serialize(object, NULL))), expected, 1e-8)
}

standardise <- function(x) {
  centre <- mean(x)
  (x - centre) / sd(x)
}
standardise_log <- function(x) standardise(log(x))
count_levels <- function(x) as.integer(factor(x))
for (term in expression(
  scale(age), base::scale(age, TRUE, FALSE), I(scale(age)^2), scale(log(age))[, 1], exp(scale(age) / 4),
  I(age - mean(age)), I((age - min(age)) / diff(range(age))), I(age > median(age)), I(age / sd(age[sex == "f"])),
  pmin(age, quantile(age, 0.5)), I(age / sum(age) * length(age)), ecdf(age)(age), I(age * rep(2, length(age))),
  poly(age, 2), poly(age, 2)[, 2], stats::poly(age, stage, degree = 2), ns(age, 3), I(2 * splines::ns(age, df = 2)),
  bs(age - mean(age), df = 4), cut(age, 3), cut(age, 3, labels = FALSE), findInterval(age, quantile(age, 1:2 / 3)),
  cut(age, quantile(age), include.lowest = TRUE), factor(stage), as.numeric(factor(stage)), as.integer(sex),
  factor(stage, labels = letters[1:4]), relevel(factor(stage), "3"), C(factor(stage), sum), I(ordered(stage) > 2),
  interaction(sex, drug, drop = TRUE), paste(sex, drug), replace(age, which(age > 55), 55),
  sapply(age, function(value) min(value, 55)), standardise(age), standardise_log(age), count_levels(stage)
)) {
  check_frozen_term(term)
}

# Markers, offsets, covariates of visits, strata, links and functions of time.
expected <- predict_selected(fit)
near(predict_selected(fit_pbc(markers = scale(log(bili)) ~ year + (year | id))), expected, 1e-5)
near(predict_selected(fit_pbc(markers = log(bili / median(bili)) ~ year + (year | id))), expected, 1e-5)
near(predict_selected(fit_pbc(markers = log(bili) ~ I(year - mean(year)) + (scale(year) | id))), expected, 1e-5)
check_same_prediction <- function(actual, expected) near(predict_selected(actual), predict_selected(expected), 1e-5)
check_same_prediction(fit_pbc(markers = log(bili) ~ year + visit(edema - mean(edema)) + scale(age) + (1 | id)),
                      fit_pbc(markers = log(bili) ~ year + visit(edema) + age + (1 | id)))
check_same_prediction(fit_pbc(links = ~ value() + value():I(age > median(age))),
                      fit_pbc(links = eval(bquote(~ value() + value():I(age > .(median(patients$age)))))))
check_same_prediction(fit_pbc(Surv(years, status == 2) ~ strata(age > median(age))),
                      fit_pbc(eval(bquote(Surv(years, status == 2) ~ strata(age > .(median(patients$age)))))))
fit_counts <- function(formula) fit_pbc(markers = formula, family = "negative_binomial")
check_same_prediction(fit_counts(platelet ~ year + offset(log(albumin / mean(albumin))) + (1 | id)),
                      fit_counts(platelet ~ year + offset(log(albumin)) + (1 | id)))

# Scores and the posterior read new data in the same way.
centred <- fit_pbc(Surv(years, status == 2) ~ I(age - mean(age)), scale(log(bili)) ~ year + (year | id))
older <- subset(patients, age > 50)
score_older <- function(object) {
  score_predictions(object, 2, 6, subjects = older, visits = subset(visits, id %in% older$id))
}
near(score_older(centred)$estimate, score_older(fit_pbc(Surv(years, status == 2) ~ age))$estimate, 1e-5)
posterior <- sample_posterior(centred, draws = 1000, chains = 2, seed = 1)
near(predict_selected(posterior), vapply(selected, function(row) predict_selected(posterior, rows = row), 0), 1e-8)
near(predict_selected(posterior), predict_selected(centred), 0.02)

# What depends on other rows can be fitted, and predicted for the fit's own subjects, but is refused in new data.
outside <- patients$age
for (term in expression(rank(age), ave(age, stage), I(cumsum(drug) / 100), I(age - c(0, head(age, -1))), rev(age),
                        duplicated(round(age)), I(drug * outside), patients$age, seq_along(age))) {
  object <- joint_model(create_event_formula(term), subjects = patients)
  refused(predict_selected(object), paste(deparse1(term), "cannot be evaluated in new data: it depends on other rows"))
  precomputed <- transform(patients, x = eval(term, patients))
  near(predict(object, landmark = 3, times = 8),
       predict(joint_model(Surv(years, status == 2) ~ x, subjects = precomputed), landmark = 3, times = 8), 1e-8)
}
refused(predict_selected(fit_pbc(markers = log(rank(bili)) ~ year + (1 | id))), "log(rank(bili)) cannot be evaluated")
refused(predict_selected(fit_pbc(markers = log(bili * tapply(bili, id, mean)[id]) ~ year + (1 | id))), "tapply")
refused(predict_selected(fit_pbc(Surv(years, status == 2) ~ strata(rank(age) > 150))), "rank(age) > 150 cannot")

# Values that the fitted data do not have.
fit_term <- function(term, scope = parent.frame()) joint_model(create_event_formula(term, scope), subjects = patients)
predict_age <- function(object, age) predict(object, data.frame(id = seq_along(age), age), times = 8)$estimate
refused(predict_age(fit_term(quote(cut(age, 3))), 99), "cut(age, 3) has no value for age = 99 (row 1")
imputed <- fit_term(quote(ifelse(is.na(age), mean(age, na.rm = TRUE), age)))
near(predict_age(imputed, c(NA, 30)), predict_age(imputed, c(mean(patients$age), 30)), 1e-12)
capped <- fit_term(quote(replace(age, which(age > 90), 90)))
near(predict_age(capped, 99), predict_age(capped, 90), 1e-12)
impute <- function(x) ifelse(is.na(x), mean(x, na.rm = TRUE), x)
refused(predict_age(fit_term(quote(impute(age))), c(NA, 30)), "impute(age) cannot be evaluated")

# Variables and functions of the formula's environment, and those that the functions use.
threshold <- 50
settings <- list2env(list(threshold = 50))
is_old <- function(x) x > threshold
is_above_setting <- function(x) x > settings$threshold
is_old_recursive <- function(x, depth = 2) if (depth == 0) is_old(x) else is_old_recursive(x, depth - 1)
objects <- lapply(expression(I(age > threshold), is_old(age), I(age > settings$threshold), is_above_setting(age),
                             is_old_recursive(age), I(age > get("threshold")), I(log(age) > log(threshold)),
                             sapply(age, function(value) value > threshold)), fit_term, environment())
expected <- predict_selected(fit_term(quote(I(age > 50))))
threshold <- settings$threshold <- 70
is_old <- log <- function(x) stop("redefined")
for (object in objects) {
  near(predict_selected(object), expected, 1e-10)
  near(predict_selected(unserialize(serialize(object, NULL)), transform(patients, threshold = 0)), expected, 1e-10)
}
rm(log)
age <- 50
refused(predict(objects[[1]], data.frame(id = 1), times = 8), "subjects has no column age")

# No snapshot holds an option that a function reads.
is_above_option <- function(x) x > getOption("jointhaz_test_threshold")
options(jointhaz_test_threshold = 50)
object <- fit_term(quote(is_above_option(age)))
options(jointhaz_test_threshold = 70)
refused(predict_selected(object), "is_above_option(age) cannot be evaluated in new data: it no longer gives")

# Contrasts.
object <- fit_term(quote(factor(stage)))
expected <- predict_selected(object)
previous_options <- options(contrasts = c("contr.sum", "contr.poly"))
near(predict_selected(object), expected, 1e-12)
object <- fit_term(quote(factor(stage)))
options(previous_options)
near(predict_selected(object), expected, 1e-5)
