//! The names by which the command and Python choose among a setting's values.

/// A choice that users spell by name.
///
/// ```
/// use silvan::Criterion;
/// use silvan::settings::Named;
///
/// assert_eq!(Criterion::SquaredError.name(), "squared-error");
/// assert_eq!(Criterion::from_name("squared_error"), Some(Criterion::SquaredError));
/// ```
pub trait Named: Clone + 'static {
    /// The values that a name alone can choose, each with its usual name and then any others.
    const CHOICES: &[(Self, &[&str])];

    /// The usual name, with hyphens between its words.
    fn name(&self) -> &'static str;

    /// The value of this name. Underscores count as hyphens.
    fn from_name(name: &str) -> Option<Self> {
        let name = name.replace('_', "-");
        Self::CHOICES.iter().find(|(_, names)| names.contains(&name.as_str())).map(|(value, _)| value.clone())
    }
}

/// Implements [`Named`]. Variants that hold data follow the braces, since a name alone cannot choose them.
macro_rules! named {
    ($type:ty { $($variant:ident => $name:literal $(| $alias:literal)*,)+ } $($others:pat => $other_name:literal)?) => {
        impl $crate::settings::Named for $type {
            const CHOICES: &[(Self, &[&str])] = &[$((Self::$variant, &[$name $(, $alias)*])),+];

            fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)+
                    $($others => $other_name,)?
                }
            }
        }
    };
}
pub(crate) use named;
