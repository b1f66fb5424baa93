# Writes version_0.2.0.rds, which has fits and their results. Run it in this directory, with jointhaz 0.2.0 installed.
library(jointhaz)
stopifnot(!"risk_origin" %in% names(formals(joint_model)))
source("results.R")

visits <- transform(pbcseq, year = day / 365.25, years = futime / 365.25,
                    grade = ordered(c(1, 2, 4, 5)[stage], 1:5), site = "Rochester, MN")
visits <- subset(visits, id <= 120 & years > 2)
subjects <- visits[!duplicated(visits$id), c("id", "years", "status", "age", "sex", "site")]
visits <- visits[c("id", "year", "bili", "grade")]
marker <- log(bili) ~ year + (1 | id)
age_threshold <- 50

cohort <- subset(mgus2, id <= 300 & (pstat == 0 | ptime < futime))
rows <- rbind(with(cohort,
                   data.frame(id, sex, start = 0, stop = ptime, from = "well", to = ifelse(pstat, 1, 2 * death))),
              with(subset(cohort, pstat == 1),
                   data.frame(id, sex, start = ptime, stop = futime, from = "ill", to = 2 * death)))
rows$to <- factor(rows$to, 0:2, c("censored", "ill", "dead"))

fits <- list(
  delayed_entry = joint_model(Surv(1 + id %% 2, years, status == 2) ~ ns(age, 2), marker, subjects, visits, "year"),
  penalised = joint_model(Surv(years, status == 2) ~ I(age > age_threshold), marker, subjects, visits, "year",
                          baseline = "penalised_spline"),
  ordinal = joint_model(Surv(years, status == 2) ~ strata(site, sex), grade ~ year + (1 | id), subjects, visits, "year",
                        family = "ordinal"),
  multi_state = joint_model(Surv(start, stop, to) ~ sex, subjects = rows, id = "id", istate = from)
)
fits$posterior <- suppressWarnings( # Few draws keep the file small.
  sample_posterior(fits$delayed_entry, draws = 200, chains = 2, seed = 1, accept_unconverged = TRUE)
)
results <- Map(function(get_result, fit) get_result(fit), get_results, fits[names(get_results)])
saveRDS(list(fits = fits, results = results), "version_0.2.0.rds", compress = "xz")
