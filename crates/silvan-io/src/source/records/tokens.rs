//! Cuts a line of an ARFF file into words and braces.

use std::borrow::Cow;

use crate::error::Problem;

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Word(&'a str),
    /// Without its quotes and escapes.
    Quoted(Cow<'a, str>),
    Open,
    Close,
}

impl<'a> Token<'a> {
    pub fn into_text(self) -> Option<Cow<'a, str>> {
        match self {
            Self::Word(word) => Some(word.into()),
            Self::Quoted(text) => Some(text),
            Self::Open | Self::Close => None,
        }
    }
}

/// As in Weka, any run of commas and spaces separates tokens, and `%` starts a comment.
pub(super) fn tokens(mut line: &str) -> Result<Vec<Token<'_>>, Problem> {
    let separates = |byte: u8| byte <= b' ' || byte == b',';
    let mut tokens = Vec::new();
    loop {
        line = &line[line.bytes().take_while(|&byte| separates(byte)).count()..];
        let (token, length) = match line.as_bytes().first() {
            None | Some(b'%') => return Ok(tokens),
            Some(b'{') => (Token::Open, 1),
            Some(b'}') => (Token::Close, 1),
            Some(b'\'' | b'"') => quoted(line)?,
            Some(_) => {
                let length = line.bytes().take_while(|&byte| !separates(byte) && !b"{}%".contains(&byte)).count();
                (Token::Word(&line[..length]), length)
            }
        };
        tokens.push(token);
        line = &line[length..];
    }
}

/// The token at the start of a line that starts with a quote, and its length.
fn quoted(line: &str) -> Result<(Token<'_>, usize), Problem> {
    let bytes = line.as_bytes();
    let mut end = 1;
    loop {
        match bytes.get(end) {
            None => {
                return Err(super::arff::malformed("a quote does not close; close it, and put \\ before any inside"));
            }
            Some(&byte) if byte == bytes[0] => return Ok((Token::Quoted(unescaped(&line[1..end])), end + 1)),
            Some(b'\\') => end += 2,
            Some(_) => end += 1,
        }
    }
}

fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let mut characters = text.chars();
    let next = || match characters.next()? {
        '\\' => characters.next().map(|escaped| match escaped {
            'n' => '\n',
            'r' => '\r',
            't' => '\t',
            other => other,
        }),
        other => Some(other),
    };
    std::iter::from_fn(next).collect()
}
