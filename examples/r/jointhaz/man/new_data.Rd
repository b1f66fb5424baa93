\name{new_data}
\alias{new_data}
\title{How a fit reads new data}
\description{
\code{\link[=predict.joint_model]{predict}}, \code{\link{score_predictions}} and the plots give each row of new data the
values that it would have had in the fitted data. A subject's result does not depend on the other rows, or on later changes
to the workspace. This holds for the responses, covariates, strata, offsets, \code{entry}, \code{istate} and \code{weights}.
}
\section{Terms}{
These are frozen at the fit, at any depth of a term and inside your own functions:
\itemize{
\item Summaries of the data, as in \code{I(age - mean(age))} or \code{cut(age, quantile(age))}.
\item The parameters of \code{scale}, \code{poly}, \code{ns}, \code{bs}, \code{cut}, and any function that has a method of
  \code{\link{makepredictcall}}.
\item Levels and contrasts, and the units of a difference of times.
\item Variables and functions of the formula's environment, and those that these functions use.
}
They are computed after \code{na.action} has left out incomplete subjects and visits.

A term that still depends on other rows, such as \code{rank(age)}, \code{cumsum(dose)} or \code{ave(y, id)}, is refused by
name in new data. So is one that takes a value for each row from outside the data, such as \code{patients$age}. The fit's
own subjects keep their fitted values of it, even if those were computed from visits after the landmark. The dependence is
detected by evaluating the term on subsets of the fitted rows and of the new rows. A term is also refused if it no longer
reproduces its fitted values, as after a change to an option that it reads.

A fit saved by version 0.2.0 holds no copy of the workspace. It needs those variables and functions as they were, and
refuses them if they give other values for the fitted data.
}
\section{Columns}{
\tabular{ll}{
Fitted as \tab In new data \cr
A factor \tab Matched by label, from a factor, text or numbers. A new level is an error. \cr
Causes or states \tab Matched by label. The fit's first level is censoring. \cr
A numeric status \tab Coded as in the fit: 0/1, or 1/2. Another value is an error. \cr
A \code{difftime} \tab Converted to the fitted units. A plain number is an error. \cr
A \code{Date} or \code{POSIXct} \tab Must have that class. The fitted time zone is used. \cr
Labelled by \pkg{haven} \tab The fitted user-missing codes apply too. A label must keep its code. \cr
An id \tab A number matches its text or factor, as \code{"100000"} or \code{"1e+05"}.
}
}
\examples{
lung_fit <- joint_model(Surv(time, status) ~ I(age - mean(age)), subjects = lung)
predict(lung_fit, data.frame(age = 70), times = 365)
predict(lung_fit, data.frame(age = c(70, 50)), times = 365)
}
