near(logLik(fit), -1919.2131, 5e-5)

# Without a link the likelihood is a mixed model's times a survival model's.
weibull <- survreg(death, patients)
as_nlme <- function(fixed, random, seen = merge(visits, patients)) {
  mixed <- nlme::lme(fixed, seen, random, method = "ML", na.action = na.omit,
                     control = list(opt = "optim", msTol = 1e-12))
  formula <- eval(bquote(.(fixed[[2]]) ~ .(fixed[[3]]) + (.(random[[2]]))))
  ours <- fit_pbc(markers = formula, links = NULL)
  near(logLik(ours), logLik(mixed) + logLik(weibull), 1e-3)
  near(sort(coef(ours)[startsWith(names(coef(ours)), "beta")]), sort(nlme::fixef(mixed)), 2e-3)
  near(ranef(ours)[rownames(ranef(mixed)), 1], ranef(mixed)[, 1], 5e-3)
}
as_nlme(log(bili) ~ ns(year, 3) * sex + age, ~ year | id)
as_nlme(log(bili) ~ bs(year, df = 5) + factor(stage) * drug, ~ 1 | id)
as_nlme(log(bili) ~ poly(year, 2) + sex:drug, ~ ns(year, 2) | id)
as_nlme(log(chol) ~ (year + I(year^2)) * ordered(stage), ~ 1 | id)

# The hazard sees the same curve whichever basis spans it, beyond the last visit too.
cubic <- fit_pbc(markers = log(bili) ~ year + I(year^2) + I(year^3) + (year | id))
near(logLik(fit_pbc(markers = log(bili) ~ bs(year, 3) + (year | id))), logLik(cubic), 1e-5)
near(logLik(fit_pbc(markers = log(bili) ~ poly(year, 3) + (poly(year, 1) | id))), logLik(cubic), 1e-5)

# A covariate of each visit, and a subject's covariate that only the visits have.
shifted <- fit_pbc(markers = log(bili) ~ year + visit(edema) * sex + (1 | id), links = NULL)
mixed <- nlme::lme(log(bili) ~ year + edema * sex, merge(visits, patients), ~ 1 | id, method = "ML")
near(logLik(shifted), logLik(mixed) + logLik(weibull), 1e-4)
near(logLik(fit_pbc(people = patients[c("id", "years", "status")], seen = merge(visits, patients[c("id", "drug")]))),
     logLik(fit), 1e-8)

# Several markers, with gaps and families.
both <- fit_pbc(markers = list(line, big = hepato ~ year + (1 | id)), family = list(big = binomial),
                links = ~ value(bili) + value(big))
stopifnot(c("alpha[bili]", "alpha[big]", "big:beta[year]") %in% names(coef(both)))
stopifnot(identical(unname(is.na(residuals(both, "quantile", marker = "big"))), is.na(visits$hepato)))
binary <- function(formula, family = binomial()) logLik(fit_pbc(markers = formula, family = family))
near(binary(cbind(hepato, 1 - hepato) ~ year + (1 | id)), binary(factor(hepato) ~ year + (1 | id)), 1e-6)
near(binary(ordered(hepato) ~ year + (1 | id), "ordinal"), binary(hepato ~ year + (1 | id)), 1e-5)
counts <- function(formula) {
  coef(fit_pbc(markers = formula, family = "negative_binomial", seen = cbind(visits, litres = 2)))
}
shift <- counts(platelet ~ year + (1 | id)) - counts(platelet ~ year + offset(log(litres)) + (1 | id))
near(shift["beta[intercept]"], log(2), 1e-4)
near(logLik(fit_pbc(family = marker_family("detection_limit", lower = -10))), logLik(fit), 1e-4)

# Ids of any type.
relabel <- function(data, how) transform(data, id = how(id))
near(logLik(fit_pbc(people = relabel(patients, function(id) id * 1e5),
                    seen = relabel(visits, function(id) id * 100000L))), logLik(fit), 1e-8)
near(logLik(fit_pbc(people = relabel(patients, factor), seen = relabel(visits, as.character))), logLik(fit), 1e-8)
